//! The libraries behind our `rustcrypto` provider, as clatter's components. Its own ML-KEM is an
//! older release that cannot be built beside ours, and equal primitives make a fair comparison.

use clatter::KeyPair;
use clatter::bytearray::{ByteArray, SensitiveByteArray};
use clatter::error::{DhResult, KemError, KemResult};
use clatter::traits::{self, CryptoComponent, Dh, Rng};
use skybridge_crypto::Kem;
use skybridge_crypto::provider::RustCrypto;
use skybridge_crypto::vectors::Library;
use x25519_dalek::{PublicKey, StaticSecret};

type Sensitive<const N: usize> = SensitiveByteArray<[u8; N]>;

fn draw<const N: usize>(rng: &mut impl Rng) -> [u8; N] {
    let mut bytes = [0; N];
    rng.fill_bytes(&mut bytes);
    bytes
}

#[derive(Clone)]
pub struct X25519;

impl X25519 {
    pub fn from_seed(seed: &[u8]) -> KeyPair<[u8; 32], Sensitive<32>> {
        let secret = Sensitive::from_slice(seed);
        KeyPair::new(Self::pubkey(&secret), secret)
    }
}

impl CryptoComponent for X25519 {
    fn name() -> &'static str {
        "25519"
    }
}

impl Dh for X25519 {
    type PrivateKey = Sensitive<32>;
    type PubKey = [u8; 32];
    type Output = Sensitive<32>;

    fn genkey_rng<R: Rng>(rng: &mut R) -> DhResult<KeyPair<[u8; 32], Sensitive<32>>> {
        Ok(Self::from_seed(&draw::<32>(rng)))
    }

    fn pubkey(secret: &Sensitive<32>) -> [u8; 32] {
        PublicKey::from(&StaticSecret::from(**secret)).to_bytes()
    }

    fn dh(secret: &Sensitive<32>, public: &[u8; 32]) -> DhResult<Sensitive<32>> {
        let shared = StaticSecret::from(**secret).diffie_hellman(&(*public).into());
        Ok(Sensitive::from_slice(shared.as_bytes()))
    }
}

pub trait Lattice: traits::Kem + 'static {
    fn from_seed(seed: &[u8]) -> KeyPair<Self::PubKey, Self::SecretKey>;
}

macro_rules! lattice {
    ($set:ident, $name:literal, $private_len:literal) => {
        #[derive(Clone)]
        pub struct $set;

        impl CryptoComponent for $set {
            fn name() -> &'static str {
                $name
            }
        }

        impl Lattice for $set {
            fn from_seed(seed: &[u8]) -> KeyPair<Self::PubKey, Self::SecretKey> {
                let keys = RustCrypto.kem_keys(Kem::$set, seed.try_into().unwrap()).unwrap();
                KeyPair::new(
                    ByteArray::from_slice(&keys.public),
                    ByteArray::from_slice(&keys.private),
                )
            }
        }

        impl traits::Kem for $set {
            type SecretKey = Sensitive<$private_len>;
            type PubKey = [u8; Kem::$set.public_len()];
            type Ct = [u8; Kem::$set.ciphertext_len()];
            type Ss = Sensitive<32>;

            fn genkey_rng<R: Rng>(
                rng: &mut R,
            ) -> KemResult<KeyPair<Self::PubKey, Self::SecretKey>> {
                Ok(Self::from_seed(&draw::<64>(rng)))
            }

            fn encapsulate<R: Rng>(public: &[u8], rng: &mut R) -> KemResult<(Self::Ct, Self::Ss)> {
                let sent =
                    RustCrypto.encaps(Kem::$set, public, &draw(rng)).ok_or(KemError::Input)?;
                let secret = ByteArray::from_slice(sent.secret.expose());
                Ok((ByteArray::from_slice(&sent.ciphertext), secret))
            }

            fn decapsulate(ciphertext: &[u8], private: &[u8]) -> KemResult<Self::Ss> {
                let key = RustCrypto.decapsulator(Kem::$set, private).ok_or(KemError::Input)?;
                Ok(ByteArray::from_slice(key(ciphertext).ok_or(KemError::Input)?.expose()))
            }
        }
    };
}

lattice!(MlKem512, "MLKEM512", 1632);
lattice!(MlKem768, "MLKEM768", 2400);
