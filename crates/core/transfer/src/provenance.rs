//! Tells an offer that is sent again from another one with the same names.

use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::file::is_same_time;
use crate::manifest::Manifest;
use crate::wire::{Digest, Kind};

/// The other end of the connection, as the handshake knows it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Peer {
    pub name: String,
    /// The fingerprint of its pairing. A one-off code has none that would outlast it.
    pub pairing: Option<String>,
}

/// Who offered what. It is stored with the unfinished files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Provenance {
    #[n(0)]
    pairing: Option<String>,
    #[n(1)]
    sender: String,
    /// Stands for the place on the sender's disk. A browser cannot give one.
    #[n(2)]
    origin: Option<String>,
    /// A hash of every file's path and size.
    #[n(3)]
    listing: String,
    /// The time of the newest file.
    #[n(4)]
    newest: Option<i64>,
    #[n(5)]
    is_stream: bool,
}

impl Provenance {
    pub(crate) fn new(peer: &Peer, origin: Option<Digest>, manifest: &Manifest) -> Self {
        let mut listing = blake3::Hasher::new();
        let mut newest = None;
        for index in (0..manifest.len()).filter(|&index| manifest[index].kind == Kind::File) {
            for name in manifest.lineage(Some(index)).map(|at| &manifest[at].name) {
                listing.update(name.as_bytes()).update(b"/");
            }
            listing.update(b"\0").update(&manifest[index].size.to_le_bytes());
            newest = newest.max(manifest[index].modified);
        }
        Self {
            pairing: peer.pairing.clone(),
            sender: peer.name.clone(),
            origin: origin.map(|origin| blake3::Hash::from(*origin).to_string()),
            listing: listing.finalize().to_string(),
            newest,
            is_stream: manifest.is_stream(),
        }
    }

    /// Whether this offer carries on an `earlier` one of the same names. It does if the same sender
    /// sends from the same place, whatever has changed there, or if all the files are as they
    /// were. Two senders that can be told apart never share a transfer.
    pub fn continues(&self, earlier: &Self) -> bool {
        let is_same_sender = match (&self.pairing, &earlier.pairing) {
            (Some(one), Some(other)) if one != other => return false,
            (Some(_), Some(_)) => true,
            _ => self.sender == earlier.sender,
        };
        let is_same_place = self.origin.is_some() && self.origin == earlier.origin;
        if self.origin.is_some() && earlier.origin.is_some() && !is_same_place && !is_same_sender {
            return false;
        }
        let is_unchanged = self.listing == earlier.listing
            && self.newest.zip(earlier.newest).is_none_or(|(now, then)| is_same_time(now, then));
        !self.is_stream && !earlier.is_stream && (is_unchanged || is_same_sender && is_same_place)
    }

    /// A stream cannot be read twice, so what arrived of one is of no use.
    pub(crate) fn is_stream(&self) -> bool {
        self.is_stream
    }
}
