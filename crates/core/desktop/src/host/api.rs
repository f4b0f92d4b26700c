use serde::{Deserialize, Serialize};
use skybridge_base::Failure;

use crate::{
    Arrangement, CursorShape, DisplayLayout, ScreenPatch, ScreenPoint, SoundEvent, VideoJob,
};

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase", default)]
pub struct HostConfig {
    /// Never act on the viewer's keys or pointer, whatever [`HostInput::Admit`] says.
    pub view_only: bool,
    /// Whether [`HostOutput::WantSound`] is answered. If not, a viewer who asks is told so.
    pub sound: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum HostInput {
    /// Lets the viewer in. Given again, it hands over or takes back control.
    Admit {
        control: bool,
        /// Counts only with `control`.
        #[serde(default)]
        clipboard: bool,
        /// Fetching what the host offers and, with `control`, sending files.
        #[serde(default)]
        files: bool,
    },
    Refuse,
    /// Ends this viewer's visit for good, and tells it so.
    Eject,
    /// The link went silent for a while. What the viewer holds is released, and what it did
    /// meanwhile is dropped when it arrives.
    Interrupted,
    /// Answers one [`HostOutput::WantFrame`].
    Frame {
        patch: ScreenPatch,
    },
    /// Answers one [`HostOutput::Encode`] with a VP8 frame, or with none if it cannot be made.
    Encoded {
        #[serde(default, with = "serde_bytes")]
        #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array | undefined"))]
        video: Option<Vec<u8>>,
    },
    /// Given at first, and whenever it changes.
    Layout {
        layout: DisplayLayout,
    },
    Cursor {
        shape: CursorShape,
    },
    /// Where the pointer is. Only a viewer without control is told.
    PointerAt {
        position: ScreenPoint,
    },
    Sound {
        event: SoundEvent,
    },
    /// Capture or input stopped working. Both ends show why.
    Failed {
        failure: Failure,
    },
    /// Stops sharing.
    End,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum HostOutput {
    /// A viewer is waiting for [`HostInput::Admit`] or [`HostInput::Refuse`].
    ConsentNeeded,
    /// Capture once, as soon as anything has changed. Changes pile up on the display until then,
    /// so a slow link skips pictures and never queues them.
    WantFrame,
    /// No frame is wanted until [`HostInput::Encoded`] answers this.
    Encode {
        job: VideoJob,
    },
    /// Asks only for what the last [`HostInput::Layout`] offered.
    Arrange {
        arrangement: Arrangement,
    },
    /// Start or stop giving [`HostInput::Sound`].
    WantSound {
        on: bool,
    },
    Perform {
        action: InputAction,
    },
    /// The connection has failed. Drop the actions that still wait, release what is held and
    /// restore the locks.
    Halt,
}

/// Something to do with the keyboard or pointer. If the connection fails, whoever performs these
/// releases what it still holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum InputAction {
    Modifier {
        modifier: Modifier,
        down: bool,
    },
    /// Press and release a key. If it is a character, exactly that one must result, whatever
    /// the layout, Shift and Caps Lock are.
    Stroke {
        keysym: u32,
    },
    /// A key by position, as a Linux evdev code. The host's own layout and repeat apply.
    Key {
        code: u16,
        down: bool,
    },
    /// Sets Caps Lock and Num Lock for keys by position. `None` gives the host its own back.
    Locks {
        locks: Option<Locks>,
    },
    Move {
        position: ScreenPoint,
    },
    /// In pixels, rightwards and downwards.
    MoveBy {
        x: i16,
        y: i16,
    },
    Button {
        button: MouseButton,
        down: bool,
    },
    /// Whole notches, rightwards and downwards.
    Wheel {
        x: i16,
        y: i16,
    },
}

/// Which of Caps Lock and Num Lock are on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Locks {
    pub caps: bool,
    pub num: bool,
}

/// The numbers are bit positions on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum Modifier {
    Shift = 0,
    Control = 1,
    Alt = 2,
    Meta = 3,
}

impl Modifier {
    pub(crate) const ALL: [Self; 4] = [Self::Shift, Self::Control, Self::Alt, Self::Meta];
}

/// The numbers are bit positions on the wire and in `PointerEvent.buttons`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum MouseButton {
    Left = 0,
    Right = 1,
    Middle = 2,
    Back = 3,
    Forward = 4,
}

impl MouseButton {
    pub(crate) const ALL: [Self; 5] =
        [Self::Left, Self::Right, Self::Middle, Self::Back, Self::Forward];
}
