//! Which of the host's selections a viewer's paste may replace, and which clips stay on the host.

use serde::{Deserialize, Serialize};

/// A program offers one of these beside a clip that must not be kept or passed on. They come from
/// KDE, CopyQ, macOS and Windows, and ported programs bring theirs along.
pub const SECRET_CLIP_TYPES: [&str; 7] = [
    "x-kde-passwordManagerHint",
    "application/x-copyq-secret",
    "application/x-copyq-hidden",
    "application/x-nspasteboard-concealed-type",
    "org.nspasteboard.ConcealedType",
    "ExcludeClipboardContentFromMonitorProcessing",
    "Clipboard Viewer Ignore",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    Clipboard,
    /// The text that was last selected. Terminals paste it on Shift+Insert.
    Primary,
}

impl Selection {
    pub const ALL: [Self; 2] = [Self::Clipboard, Self::Primary];
}

/// How often other programs on the host have set each selection since the viewer came, whether or
/// not what they copied can be shared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct CopyCounts {
    pub clipboard: u32,
    pub primary: u32,
}

impl CopyCounts {
    pub fn count(&mut self, selection: Selection) {
        let count = match selection {
            Selection::Clipboard => &mut self.clipboard,
            Selection::Primary => &mut self.primary,
        };
        *count = count.wrapping_add(1);
    }
}

/// The selections that a viewer's clip is newer than, as far as the viewer knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct PasteTerms {
    pub clipboard: bool,
    pub primary: bool,
    /// The latest counts that the viewer has heard.
    pub heard: CopyCounts,
}

impl PasteTerms {
    /// A copy that the viewer had not heard of when it pasted is newer than its clip.
    pub fn replaces(self, selection: Selection, counts: CopyCounts) -> bool {
        match selection {
            Selection::Clipboard => self.clipboard && self.heard.clipboard == counts.clipboard,
            Selection::Primary => self.primary && self.heard == counts,
        }
    }
}
