//! The substructures of MessageA and MessageB. Each has one encoding, and no other is accepted.

use skybridge_base::{Reader, Result};
use skybridge_crypto::{Algorithm, Scheme};
use skybridge_policy::{Attempt, Offer};

use super::vec16;

/// The only provider names that Compass parses.
const PROVIDERS: [&str; 4] = ["CryptoKit-PQC", "liboqs", "SwiftCrypto", "CryptoKit-Classic"];

/// What a device says that it can do. None of it affects the choice of suite.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub kems: Vec<String>,
    pub signatures: Vec<String>,
    pub profiles: Vec<String>,
    pub aeads: Vec<String>,
    pub post_quantum: bool,
    pub platform: String,
    pub provider: String,
}

impl Capabilities {
    /// Depends on the suite alone, so it tells an observer nothing about the device.
    pub fn of(offer: Offer) -> Self {
        let post_quantum = offer.suite().is_post_quantum();
        let (profile, provider) =
            if post_quantum { ("pqc", "liboqs") } else { ("classic", "SwiftCrypto") };
        Self {
            kems: vec![Algorithm::from(offer.suite().kem()).to_string()],
            signatures: vec![Algorithm::from(offer.signature().scheme()).to_string()],
            profiles: vec![profile.into()],
            aeads: vec!["AES-256-GCM".into()],
            post_quantum,
            platform: String::new(),
            provider: provider.into(),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for list in [&self.kems, &self.signatures, &self.profiles, &self.aeads] {
            bytes.extend((list.len() as u32).to_le_bytes());
            bytes.extend(list.iter().flat_map(|item| string(item)));
        }
        bytes.push(self.post_quantum.into());
        [bytes, string(&self.platform), string(&self.provider)].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("list of capabilities", bytes);
        let capabilities = Self {
            kems: read_list(&mut reader)?,
            signatures: read_list(&mut reader)?,
            profiles: read_list(&mut reader)?,
            aeads: read_list(&mut reader)?,
            post_quantum: read_bool(&mut reader)?,
            platform: read_string(&mut reader)?,
            provider: read_string(&mut reader)?,
        };
        if !PROVIDERS.contains(&capabilities.provider.as_str()) {
            return Err(reader.malformed());
        }
        reader.finish().map(|()| capabilities)
    }
}

/// The weakest kind of provider that the initiator accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Classic,
    LibOqs,
    Native,
}

impl Tier {
    const ALL: [Self; 3] = [Self::Classic, Self::LibOqs, Self::Native];

    fn name(self) -> &'static str {
        match self {
            Self::Classic => "classic",
            Self::LibOqs => "liboqsPQC",
            Self::Native => "nativePQC",
        }
    }
}

/// The initiator's policy, as it signs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PolicyField {
    pub require_post_quantum: bool,
    pub allow_classic_fallback: bool,
    pub minimum_tier: Tier,
    pub require_proof: bool,
}

impl PolicyField {
    pub fn of(attempt: &Attempt) -> Self {
        let is_strict = attempt.policy().mode.requires_post_quantum();
        // The channel that fetches a KEM key is classic under a strict mode.
        let require_post_quantum = is_strict && attempt.suite().is_post_quantum();
        Self {
            require_post_quantum,
            allow_classic_fallback: !is_strict,
            minimum_tier: if require_post_quantum { Tier::Native } else { Tier::Classic },
            require_proof: attempt.policy().require_proof,
        }
    }

    pub fn allows_classic(self) -> bool {
        !self.require_post_quantum && self.minimum_tier == Tier::Classic
    }

    pub fn encode(self) -> Vec<u8> {
        let flags = [self.require_post_quantum.into(), self.allow_classic_fallback.into()];
        [&flags[..], &string(self.minimum_tier.name()), &[self.require_proof.into()]].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("policy", bytes);
        let require_post_quantum = read_bool(&mut reader)?;
        let allow_classic_fallback = read_bool(&mut reader)?;
        let tier = read_string(&mut reader)?;
        let tier = Tier::ALL.into_iter().find(|known| known.name() == tier);
        let minimum_tier = tier.ok_or_else(|| reader.malformed())?;
        let require_proof = read_bool(&mut reader)?;
        if require_post_quantum && allow_classic_fallback {
            return Err(reader.malformed());
        }
        reader.finish()?;
        Ok(Self { require_post_quantum, allow_classic_fallback, minimum_tier, require_proof })
    }
}

/// The keys that a side presents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdentityField {
    pub scheme: Scheme,
    pub key: Vec<u8>,
    pub proof_key: Option<Vec<u8>>,
}

impl IdentityField {
    pub fn encode(&self) -> Vec<u8> {
        let scheme = match self.scheme {
            Scheme::Ed25519 => 1,
            Scheme::MlDsa65 => 2,
            Scheme::P256 => 3,
        };
        let proof_key = self.proof_key.as_deref().map(vec16).unwrap_or_default();
        [vec![scheme], vec16(&self.key), vec![self.proof_key.is_some().into()], proof_key].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("identity", bytes);
        let scheme = match reader.u8()? {
            1 => Scheme::Ed25519,
            2 => Scheme::MlDsa65,
            3 => Scheme::P256,
            _ => return Err(reader.malformed()),
        };
        let key = reader.vec16()?.to_vec();
        let proof_key = if read_bool(&mut reader)? { Some(reader.vec16()?.to_vec()) } else { None };
        reader.finish().map(|()| Self { scheme, key, proof_key })
    }
}

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}

fn read_string(reader: &mut Reader<'_>) -> Result<String> {
    let len = reader.u32()?;
    let text = str::from_utf8(reader.take(len as usize)?);
    text.map(String::from).map_err(|_| reader.malformed())
}

/// A false count fails at the end of the input, having reserved nothing.
fn read_list(reader: &mut Reader<'_>) -> Result<Vec<String>> {
    (0..reader.u32()?).map(|_| read_string(reader)).collect()
}

fn read_bool(reader: &mut Reader<'_>) -> Result<bool> {
    match reader.u8()? {
        0 => Ok(false),
        1 => Ok(true),
        _ => Err(reader.malformed()),
    }
}
