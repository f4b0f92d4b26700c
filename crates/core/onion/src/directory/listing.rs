use skybridge_base::{Failure, Reader, Result};
use skybridge_crypto::{Kem, Label, Provider, Rng, SigningKey, kdf};

use super::signed::DESCRIPTOR;
use crate::address::Address;
use crate::ntor::{HopId, ID_LEN, PINNED_KEM, PublicKeys};

pub const MAX_EXITS: usize = 16;

/// What a hop says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub keys: PublicKeys,
    pub address: Address,
    /// The relays to which it connects.
    pub exits: Vec<Address>,
}

impl Listing {
    pub fn id_of(signing_key: &[u8]) -> HopId {
        let mut id = [0; ID_LEN];
        id.copy_from_slice(&kdf::hash(&[Label::HopId.as_bytes(), signing_key])[..ID_LEN]);
        id
    }

    pub fn to_descriptor(&self, key: &dyn SigningKey, rng: &mut Rng) -> Result<String> {
        let mut body = Vec::new();
        self.write(&mut body);
        DESCRIPTOR.sign(key, &body, rng)
    }

    pub fn from_descriptor(provider: &dyn Provider, descriptor: &str) -> Result<Self> {
        let (key, body) = DESCRIPTOR.verify(provider, descriptor.as_bytes())?;
        let mut reader = Reader::new("descriptor", &body);
        let listing = Self::read(&mut reader)?;
        reader.finish()?;
        if listing.keys.id != Self::id_of(&key) {
            return Err(Failure::violation("a descriptor that claims another hop's ID"));
        }
        Ok(listing)
    }

    pub fn write(&self, bytes: &mut Vec<u8>) {
        let PublicKeys { id, kem, dh } = &self.keys;
        bytes.extend([&id[..], kem, dh, &[self.exits.len() as u8]].concat());
        for address in std::iter::once(&self.address).chain(&self.exits) {
            let address = address.to_string();
            bytes.extend((address.len() as u16).to_le_bytes());
            bytes.extend(address.bytes());
        }
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let keys = PublicKeys {
            id: reader.array()?,
            kem: reader.take(PINNED_KEM.public_len())?.into(),
            dh: reader.take(Kem::X25519.public_len())?.into(),
        };
        let exit_count = usize::from(reader.u8()?);
        if exit_count > MAX_EXITS {
            return Err(reader.malformed());
        }
        let mut read_address = || {
            let text = String::from_utf8_lossy(reader.vec16()?);
            Address::parse(&text).map_err(|_| reader.malformed())
        };
        let address = read_address()?;
        let exits = (0..exit_count).map(|_| read_address()).collect::<Result<_>>()?;
        Ok(Self { keys, address, exits })
    }
}
