use serde::{Deserialize, Serialize};

use crate::{
    Arrangement, CursorShape, DisplayLayout, Locks, PaintStep, ScreenPoint, ScreenSize,
    ScreenStatistics, SoundEvent,
};

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase", default)]
pub struct ViewerConfig {
    /// Send no keys or pointer, even if the host would take them.
    pub view_only: bool,
    /// Whether [`PaintStep::Video`] can be drawn.
    pub video: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ViewerInput {
    /// Answers each [`ViewerOutput::Paint`]. No other frame comes until it does.
    Painted,
    /// The picture was lost, and the host should send all of it.
    Refresh,
    /// Video could not be drawn. The host then sends all that it covered, and no more of it.
    VideoFailed,
    /// A frame of video was lost. The host then sends all that it covered, and starts video afresh.
    VideoDropped,
    Arrange {
        arrangement: Arrangement,
    },
    /// Asks for one [`ViewerOutput::Statistics`].
    Measure,
    Key {
        report: KeyReport,
    },
    /// Goes by the key's position, and holds it down on the host.
    PhysicalKey {
        report: KeyReport,
    },
    /// Taps a key, named as in `KeyboardEvent.key`, with just these modifiers. With no key, it
    /// taps the modifiers.
    Chord {
        key: String,
        modifiers: HeldModifiers,
    },
    /// What an input method, a dead key or an on-screen keyboard committed.
    Text {
        text: String,
    },
    /// `buttons` is as in `PointerEvent.buttons`.
    Pointer {
        position: ScreenPoint,
        buttons: u8,
        modifiers: HeldModifiers,
    },
    /// Motion under pointer lock.
    PointerBy {
        x: f64,
        y: f64,
        buttons: u8,
        modifiers: HeldModifiers,
    },
    Wheel {
        x: f64,
        y: f64,
        unit: WheelUnit,
        modifiers: HeldModifiers,
    },
    /// The keyboard went elsewhere, so no release will be seen.
    Blur,
    /// Asks for the host's sound, or for no more of it.
    Listen {
        on: bool,
    },
    Leave,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ViewerOutput {
    /// The host's user is being asked.
    Waiting,
    /// The host let this viewer in, or changed what it may do.
    Admitted {
        control: bool,
    },
    /// The next frame covers the whole of a screen of this size.
    Resize {
        size: ScreenSize,
    },
    /// Draw these in order, then answer with [`ViewerInput::Painted`].
    Paint {
        steps: Vec<PaintStep>,
    },
    Layout {
        layout: DisplayLayout,
    },
    Statistics {
        statistics: ScreenStatistics,
    },
    Cursor {
        shape: CursorShape,
    },
    /// Where the host's pointer is, for a viewer without control.
    PointerAt {
        position: ScreenPoint,
    },
    Sound {
        event: SoundEvent,
    },
}

/// A `keydown` or `keyup`, with the fields of `KeyboardEvent`.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct KeyReport {
    pub down: bool,
    pub key: String,
    pub code: String,
    pub modifiers: HeldModifiers,
    /// They count only for a key by position.
    #[serde(default)]
    #[cfg_attr(feature = "typescript", tsify(optional))]
    pub locks: Option<Locks>,
    /// An input method has this key.
    pub is_composing: bool,
    pub time_stamp: f64,
}

/// The modifiers that an event says are down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct HeldModifiers {
    pub shift: bool,
    pub control: bool,
    pub alt: bool,
    pub meta: bool,
    /// AltGr, or Option where it picks a character.
    pub alt_graph: bool,
}

impl HeldModifiers {
    /// In the order of [`crate::Modifier`].
    pub(super) fn by_bit(self) -> [bool; 4] {
        [self.shift, self.control, self.alt, self.meta]
    }
}

/// As in `WheelEvent.deltaMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum WheelUnit {
    Pixel,
    Line,
    Page,
}
