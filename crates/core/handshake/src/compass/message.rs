//! The three messages. Fields that `xwing-fs` encrypts are kept as bytes.

use skybridge_base::{Reader, Result};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::kem_dem::{MAX_IN_HANDSHAKE, SealedBox};
use skybridge_crypto::{Label, equal};
use skybridge_policy::{Role, Suite};

use super::{negotiation_failed, vec16};

const VERSION: u8 = 1;
const MAX_SUITES: u16 = 8;
const MAX_SHARES: u16 = 2;
const FINISHED_MAGIC: [u8; 4] = *b"FIN1";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyShare {
    pub suite: u16,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MessageA {
    /// Most preferred first. Unknown IDs stay, so that they are signed and hashed.
    pub suites: Vec<u16>,
    pub shares: Vec<KeyShare>,
    pub nonce: [u8; 32],
    pub capabilities: Vec<u8>,
    pub policy: Vec<u8>,
    pub identity: Vec<u8>,
    pub signature: Vec<u8>,
    pub proof: Vec<u8>,
}

impl MessageA {
    /// Everything but the signatures.
    pub fn body(&self) -> Vec<u8> {
        let mut body = vec![VERSION];
        body.extend((self.suites.len() as u16).to_le_bytes());
        body.extend(self.suites.iter().flat_map(|suite| suite.to_le_bytes()));
        body.extend((self.shares.len() as u16).to_le_bytes());
        for share in &self.shares {
            body.extend(share.suite.to_le_bytes());
            body.extend(vec16(&share.bytes));
        }
        body.extend(self.nonce);
        [body, vec16(&self.capabilities), vec16(&self.policy), vec16(&self.identity)].concat()
    }

    pub fn signed(&self) -> Vec<u8> {
        [Label::CompassSignatureA.as_bytes(), &self.body()].concat()
    }

    pub fn encode(&self) -> Vec<u8> {
        [self.body(), vec16(&self.signature), vec16(&self.proof)].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("MessageA", bytes);
        let (version, suite_count) = (reader.u8()?, reader.u16()?);
        if version != VERSION || !(1..=MAX_SUITES).contains(&suite_count) {
            return Err(reader.malformed());
        }
        let suites = (0..suite_count).map(|_| reader.u16()).collect::<Result<_>>()?;
        let share_count = reader.u16()?;
        if share_count > MAX_SHARES {
            return Err(reader.malformed());
        }
        let read_share = |_| Ok(KeyShare { suite: reader.u16()?, bytes: reader.vec16()?.into() });
        let message = Self {
            suites,
            shares: (0..share_count).map(read_share).collect::<Result<_>>()?,
            nonce: reader.array()?,
            capabilities: reader.vec16()?.into(),
            policy: reader.vec16()?.into(),
            identity: reader.vec16()?.into(),
            signature: reader.vec16()?.into(),
            proof: reader.vec16()?.into(),
        };
        reader.finish().map(|()| message)
    }

    /// The share for `selected`, if the whole offer is well formed (G1).
    pub fn share_for(&self, selected: Suite) -> Result<&[u8]> {
        let mut known = self.suites.iter().copied().filter_map(Suite::from_id);
        if known.any(|suite| suite.is_post_quantum() != selected.is_post_quantum()) {
            return Err(negotiation_failed("mixed post-quantum and classic suites"));
        }
        let mut previous = None;
        for share in &self.shares {
            let position = self.suites.iter().position(|&offered| offered == share.suite);
            if position <= previous {
                return Err(negotiation_failed("sent key shares that do not follow its offer"));
            }
            previous = position;
            if Suite::from_id(share.suite).map(share_len) != Some(share.bytes.len()) {
                return Err(negotiation_failed("sent a key share that fits no known suite"));
            }
        }
        let share = self.shares.iter().find(|share| share.suite == selected.id());
        let share = share.ok_or_else(|| negotiation_failed("sent no key share for its suite"))?;
        Ok(&share.bytes)
    }
}

/// A fresh public key, or a ciphertext for the responder's static one.
fn share_len(suite: Suite) -> usize {
    if suite.is_forward_secret() { suite.kem().public_len() } else { suite.kem().ciphertext_len() }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MessageB {
    pub suite: u16,
    pub share: Vec<u8>,
    pub nonce: [u8; 32],
    /// Holds the responder's capabilities.
    pub sealed_box: SealedBox,
    pub identity: Vec<u8>,
    pub signature: Vec<u8>,
    pub proof: Vec<u8>,
}

impl MessageB {
    /// Everything but the signatures.
    pub fn body(&self) -> Vec<u8> {
        let sealed_box = vec16(&self.sealed_box.encode());
        [vec![VERSION], self.selection(), sealed_box, vec16(&self.identity)].concat()
    }

    pub fn signed(&self, hash_a: &Hash) -> Vec<u8> {
        let label = Label::CompassSignatureB.as_bytes();
        let box_hash = kdf::hash(&[&self.sealed_box.encode()]);
        [label, hash_a, &self.selection(), &box_hash, &vec16(&self.identity)].concat()
    }

    pub fn encode(&self) -> Vec<u8> {
        [self.body(), vec16(&self.signature), vec16(&self.proof)].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("MessageB", bytes);
        if reader.u8()? != VERSION {
            return Err(reader.malformed());
        }
        let message = Self {
            suite: reader.u16()?,
            share: reader.vec16()?.into(),
            nonce: reader.array()?,
            sealed_box: SealedBox::decode(reader.vec16()?, MAX_IN_HANDSHAKE)?,
            identity: reader.vec16()?.into(),
            signature: reader.vec16()?.into(),
            proof: reader.vec16()?.into(),
        };
        reader.finish().map(|()| message)
    }

    fn selection(&self) -> Vec<u8> {
        [&self.suite.to_le_bytes()[..], &vec16(&self.share), &self.nonce].concat()
    }
}

/// Compared in constant time.
#[derive(Clone, Debug)]
pub struct Finished {
    pub sender: Role,
    pub mac: Hash,
}

impl Finished {
    pub fn encode(&self) -> Vec<u8> {
        let direction = match self.sender {
            Role::Responder => 1,
            Role::Initiator => 2,
        };
        [&FINISHED_MAGIC[..], &[VERSION, direction], &self.mac].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("Finished", bytes);
        let sender = match (reader.array()?, reader.u8()?, reader.u8()?) {
            (FINISHED_MAGIC, VERSION, 1) => Role::Responder,
            (FINISHED_MAGIC, VERSION, 2) => Role::Initiator,
            _ => return Err(reader.malformed()),
        };
        let mac = reader.array()?;
        reader.finish().map(|()| Self { sender, mac })
    }
}

impl PartialEq for Finished {
    fn eq(&self, other: &Self) -> bool {
        equal(&self.encode(), &other.encode())
    }
}
