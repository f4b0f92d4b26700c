//! What both sides tell their user. Every string here is safe to print.

use serde::Serialize;
use skybridge_base::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum OfferKind {
    Files,
    Stream,
    Text,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    pub kind: OfferKind,
    /// Every top-level name.
    pub items: Vec<OfferItem>,
    pub files: u32,
    pub folders: u32,
    pub links: u32,
    /// Unknown for a stream.
    pub bytes: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct OfferItem {
    pub name: String,
    pub folder: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct TransferProgress {
    /// What the receiver has written, or has proved that it already holds.
    pub bytes: u64,
    pub total: Option<u64>,
    /// The part of `bytes` that moved in this run. Rates are worked out from this.
    pub transferred_bytes: u64,
    /// What this side has read to compare with what the receiver already holds.
    pub checked_bytes: u64,
    pub check_total: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum NoticeKind {
    /// Saved under another name.
    Renamed,
    /// Passed over by a rule or a choice, which is no fault.
    Skipped,
    /// Should have arrived and did not.
    LeftOut,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct TransferNotice {
    pub kind: NoticeKind,
    pub path: String,
    /// The new name, or the reason.
    pub detail: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct TransferSummary {
    /// Files that the receiver now holds, verified.
    pub files: u32,
    pub bytes: u64,
    /// The part of `bytes` that moved in this run.
    pub transferred_bytes: u64,
    /// The size of that part after compression.
    pub wire_bytes: u64,
    pub skipped: u32,
    pub left_out: u32,
    /// Set if something was left out. A command then ends with this error.
    pub failure: Option<Failure>,
}
