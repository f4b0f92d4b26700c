//! The handshake that keys one hop: an onionskin from the client, and a reply from the hop.
//!
//! X25519 is used as a KEM throughout: the client's `X` is a public key, and the hop's `Y` is the
//! ciphertext for it.

#[cfg(test)]
mod tests;

use std::rc::Rc;

use skybridge_base::{Failure, FailureCode, Reader, Result};
use skybridge_crypto::provider::at_once;
use skybridge_crypto::{Kem, KemKey, Label, Provider, Rng, Secret, equal, kdf};

pub const ID_LEN: usize = 20;
const AUTH_LEN: usize = 32;
pub(crate) const PINNED_KEM: Kem = Kem::MlKem768;

pub type HopId = [u8; ID_LEN];

/// A key each way, forward first, and then an IV of 8 bytes each way.
pub type CircuitKeys = Secret<80>;

/// What a client pins for a hop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKeys {
    pub id: HopId,
    pub kem: Vec<u8>,
    pub dh: Vec<u8>,
}

#[derive(Debug)]
pub struct PrivateKeys {
    public: PublicKeys,
    kem: Rc<dyn KemKey>,
    dh: Rc<dyn KemKey>,
}

impl PrivateKeys {
    pub fn new(provider: &dyn Provider, id: HopId, seed: &Secret<96>) -> Result<Self> {
        let (kem_seed, dh_seed) = seed.expose().split_at(PINNED_KEM.seed_len());
        let kem = at_once(provider.kem_key(PINNED_KEM, kem_seed))?;
        let dh = at_once(provider.kem_key(Kem::X25519, dh_seed))?;
        let public = PublicKeys { id, kem: kem.public().into(), dh: dh.public().into() };
        Ok(Self { public, kem, dh })
    }

    pub fn public(&self) -> &PublicKeys {
        &self.public
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub name: &'static str,
    /// X25519 comes last.
    ephemeral: &'static [Kem],
    /// Whether the keys depend on the hop's pinned keys, so that only the hop can answer.
    proves_hop: bool,
}

impl Variant {
    /// The one that circuits use.
    pub const AUTHENTICATED: Self = Self {
        name: "authenticated hybrid",
        ephemeral: &[Kem::MlKem768, Kem::X25519],
        proves_hop: true,
    };

    /// Whoever sees an onionskin of these can answer it.
    #[cfg(feature = "published")]
    pub const PUBLISHED: [Self; 3] = [
        Self { name: "classic", ephemeral: &[Kem::X25519], proves_hop: false },
        Self { name: "PQ", ephemeral: &[Kem::MlKem512], proves_hop: false },
        Self { name: "hybrid", ephemeral: &[Kem::MlKem512, Kem::X25519], proves_hop: false },
    ];

    pub fn onionskin_len(self) -> usize {
        let pinned = if self.proves_hop { PINNED_KEM.ciphertext_len() } else { 0 };
        self.shares_len() + ID_LEN + pinned
    }

    pub fn reply_len(self) -> usize {
        self.ephemeral.iter().map(|kem| kem.ciphertext_len()).sum::<usize>() + AUTH_LEN
    }

    /// The hop that an onionskin is for.
    pub fn addressee(self, onionskin: &[u8]) -> Result<HopId> {
        self.parse(onionskin).map(|parsed| parsed.id)
    }

    pub fn begin(self, provider: &dyn Provider, hop: &PublicKeys, rng: &mut Rng) -> Result<Begun> {
        let fresh_key = |&kem: &Kem| at_once(provider.fresh_kem_key(kem, rng));
        let keys = self.ephemeral.iter().map(fresh_key).collect::<Result<Vec<_>>>()?;
        let mut onionskin: Vec<u8> = keys.iter().flat_map(|key| key.public()).copied().collect();
        onionskin.extend(hop.id);

        let mut pinned_secrets = Vec::new();
        if let Some(x) = keys.last().filter(|_| self.proves_hop) {
            let sent = at_once(provider.fresh_encapsulation(PINNED_KEM, &hop.kem, rng))?;
            onionskin.extend(sent.ciphertext);
            pinned_secrets = vec![sent.secret, at_once(x.decapsulate(&hop.dh))?];
        }
        Ok(Begun { variant: self, hop: hop.clone(), keys, pinned_secrets, onionskin })
    }

    /// Returns the reply, and the keys.
    pub fn answer(
        self,
        provider: &dyn Provider,
        own: &PrivateKeys,
        onionskin: &[u8],
        rng: &mut Rng,
    ) -> Result<(Vec<u8>, CircuitKeys)> {
        let parsed = self.parse(onionskin)?;
        if parsed.id != own.public.id {
            return Err(Failure::violation("an onionskin for another hop"));
        }
        let (mut reply, mut secrets) = (Vec::new(), Vec::new());
        let mut shares = Reader::new("onionskin", parsed.shares);
        let mut x = &[][..];
        for &kem in self.ephemeral {
            x = shares.take(kem.public_len())?;
            let sent = at_once(provider.fresh_encapsulation(kem, x, rng))?;
            reply.extend(sent.ciphertext);
            secrets.push(sent.secret);
        }
        if self.proves_hop {
            secrets.push(at_once(own.kem.decapsulate(parsed.pinned_ciphertext))?);
            secrets.push(at_once(own.dh.decapsulate(x))?);
        }
        let (auth, keys) = self.schedule(&secrets, &parsed, &reply, &own.public);
        reply.extend(auth);
        Ok((reply, keys))
    }

    fn shares_len(self) -> usize {
        self.ephemeral.iter().map(|kem| kem.public_len()).sum()
    }

    fn parse(self, onionskin: &[u8]) -> Result<Onionskin<'_>> {
        let mut reader = Reader::new("onionskin", onionskin);
        if onionskin.len() != self.onionskin_len() {
            return Err(reader.malformed());
        }
        let (shares, id) = (reader.take(self.shares_len())?, reader.array()?);
        Ok(Onionskin { shares, id, pinned_ciphertext: reader.take_rest() })
    }

    fn schedule(
        self,
        secrets: &[Secret<32>],
        onionskin: &Onionskin<'_>,
        ciphertexts: &[u8],
        hop: &PublicKeys,
    ) -> (kdf::Hash, CircuitKeys) {
        let mut transcript = vec![onionskin.shares, ciphertexts, &onionskin.id[..]];
        let (secret_label, keys_label) = if self.proves_hop {
            transcript.extend([onionskin.pinned_ciphertext, &hop.kem[..], &hop.dh[..]]);
            (Label::CircuitSecret, Label::CircuitKeys)
        } else {
            (Label::NtorSecret, Label::NtorKeys)
        };
        let secrets: Vec<&[u8]> = secrets.iter().map(|secret| &secret.expose()[..]).collect();
        let secret: Secret<32> =
            kdf::expand(&kdf::extract(&[], &secrets), &[secret_label.as_bytes()]);
        let output: Secret<112> =
            kdf::hkdf(secret.expose(), &kdf::hash(&transcript), &[keys_label.as_bytes()]);
        let (auth_key, keys) = output.expose().split_at(AUTH_LEN);
        transcript.push(Label::NtorServer.as_bytes());
        (kdf::hmac(auth_key, &transcript), Secret::fill(|copy| copy.copy_from_slice(keys)))
    }
}

struct Onionskin<'a> {
    shares: &'a [u8],
    id: HopId,
    pinned_ciphertext: &'a [u8],
}

/// A client that awaits the hop's reply.
#[derive(Debug)]
pub struct Begun {
    variant: Variant,
    hop: PublicKeys,
    keys: Vec<Rc<dyn KemKey>>,
    pinned_secrets: Vec<Secret<32>>,
    onionskin: Vec<u8>,
}

impl Begun {
    pub fn onionskin(&self) -> &[u8] {
        &self.onionskin
    }

    pub fn finish(self, reply: &[u8]) -> Result<CircuitKeys> {
        let Self { variant, hop, keys, pinned_secrets, onionskin } = self;
        let mut reader = Reader::new("reply from a hop", reply);
        let ciphertexts = reader.take(variant.reply_len() - AUTH_LEN)?;
        let claimed: [u8; AUTH_LEN] = reader.array()?;
        reader.finish()?;

        let mut reader = Reader::new("reply from a hop", ciphertexts);
        let mut secrets = Vec::new();
        for (kem, key) in variant.ephemeral.iter().zip(keys) {
            secrets.push(at_once(key.decapsulate(reader.take(kem.ciphertext_len())?))?);
        }
        secrets.extend(pinned_secrets);
        let (auth, keys) =
            variant.schedule(&secrets, &variant.parse(&onionskin)?, ciphertexts, &hop);
        if !equal(&auth, &claimed) {
            let message = "The hop did not prove that it holds its listed keys.";
            return Err(Failure::new(FailureCode::IdentityMismatch, message));
        }
        Ok(keys)
    }
}
