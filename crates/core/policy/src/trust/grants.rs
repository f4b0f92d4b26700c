use std::fmt;
use std::str::FromStr;

use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use skybridge_base::{Failure, FailureCode, Result, text};

/// Something that a paired device may do without anyone being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum Grant {
    // The numbers are stored.
    Files = 1,
    View = 2,
    Control = 4,
    Clipboard = 8,
}

impl Grant {
    pub const ALL: [Self; 4] = [Self::Files, Self::View, Self::Control, Self::Clipboard];
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Grant {
    type Err = Failure;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|grant| grant.to_string() == name).ok_or_else(|| {
            let name = text::excerpt(name, 40);
            let message =
                format!("There is no grant \"{name}\". Use files, view, control or clipboard.");
            Failure::new(FailureCode::Usage, message)
        })
    }
}

/// A set of grants, empty by default. Those that only a later version knows are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
#[cbor(transparent)]
pub struct Grants(#[n(0)] u32);

impl Grants {
    pub fn contains(self, grant: Grant) -> bool {
        self.0 & grant as u32 != 0
    }

    pub fn allow(&mut self, grant: Grant) {
        self.0 |= grant as u32;
    }

    pub fn deny(&mut self, grant: Grant) {
        self.0 &= !(grant as u32);
    }

    pub fn to_vec(self) -> Vec<Grant> {
        Grant::ALL.into_iter().filter(|&grant| self.contains(grant)).collect()
    }
}
