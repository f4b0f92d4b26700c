use serde::Deserialize;

use crate::{MAX_RECORD, TAG_LEN};

const SMALLEST_BUCKET: usize = 256;

/// Hides the length of what this side sends: each record is filled, inside the encryption, to a
/// power of two from 256 B up to the cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub enum Padding {
    #[default]
    #[serde(rename = "off")]
    Off,
    #[serde(rename = "64k")]
    UpTo64KiB,
    #[serde(rename = "128k")]
    UpTo128KiB,
    #[serde(rename = "256k")]
    UpTo256KiB,
}

impl Padding {
    /// Records are cut to this length, so none is ever over the cap.
    pub fn cap(self) -> usize {
        match self {
            Padding::UpTo64KiB => 64 * 1024,
            Padding::UpTo128KiB => 128 * 1024,
            Padding::UpTo256KiB | Padding::Off => MAX_RECORD,
        }
    }

    /// The length on the wire of a record with this much plaintext.
    pub(crate) fn record_len(self, plaintext_len: usize) -> usize {
        match (self, plaintext_len + TAG_LEN) {
            (Padding::Off, len) => len,
            (_, len) => len.next_power_of_two().max(SMALLEST_BUCKET),
        }
    }

    /// A zero byte where a frame would start marks the rest of a record as padding.
    pub(crate) fn apply(self, plaintext: &mut Vec<u8>) {
        plaintext.resize(self.record_len(plaintext.len()) - TAG_LEN, 0);
    }
}
