//! X-Wing (draft-connolly-cfrg-xwing-kem), built on a provider's ML-KEM-768 and X25519, so that
//! a provider with only those gets it too.

use std::rc::Rc;

use sha3::{Digest, Sha3_256};
use shake::{ExtendableOutput, Shake256};
use skybridge_base::Result;

use crate::provider::{Pending, invalid_input};
use crate::{Encapsulation, Kem, KemKey, Provider, Secret};

const COMBINER_LABEL: &[u8] = br"\.//^\";

/// Implements [`Provider::kem_key`] for X-Wing.
pub fn key_on<'a>(provider: &'a dyn Provider, seed: &'a [u8]) -> Pending<'a, Rc<dyn KemKey>> {
    Box::pin(async move {
        let expanded = Secret::<96>::fill(|expanded| Shake256::digest_xof(seed, expanded));
        let (lattice_seed, curve_seed) = halves(expanded.expose())?;
        let lattice = provider.kem_key(Kem::MlKem768, lattice_seed).await?;
        let curve = provider.kem_key(Kem::X25519, curve_seed).await?;
        let public = [lattice.public(), curve.public()].concat();
        Ok(Rc::new(Composed { lattice, curve, public }) as Rc<dyn KemKey>)
    })
}

/// Implements [`Provider::encapsulate`] for X-Wing.
pub fn encapsulate_on<'a>(
    provider: &'a dyn Provider,
    public: &'a [u8],
    coins: &'a [u8],
) -> Pending<'a, Encapsulation> {
    Box::pin(async move {
        let (lattice_public, curve_public) = halves(public)?;
        let (lattice_coins, curve_coins) = halves(coins)?;
        let lattice = provider.encapsulate(Kem::MlKem768, lattice_public, lattice_coins).await?;
        let curve = provider.encapsulate(Kem::X25519, curve_public, curve_coins).await?;
        Ok(Encapsulation {
            secret: combine(&lattice.secret, &curve.secret, &curve.ciphertext, curve_public),
            ciphertext: [lattice.ciphertext, curve.ciphertext].concat(),
        })
    })
}

#[derive(Debug)]
struct Composed {
    lattice: Rc<dyn KemKey>,
    curve: Rc<dyn KemKey>,
    public: Vec<u8>,
}

impl KemKey for Composed {
    fn public(&self) -> &[u8] {
        &self.public
    }

    fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, Secret<32>> {
        Box::pin(async move {
            let (lattice_ciphertext, curve_ciphertext) = halves(ciphertext)?;
            let lattice = self.lattice.decapsulate(lattice_ciphertext).await?;
            let curve = self.curve.decapsulate(curve_ciphertext).await?;
            Ok(combine(&lattice, &curve, curve_ciphertext, self.curve.public()))
        })
    }
}

/// Every X-Wing value is an ML-KEM part and then 32 bytes for X25519.
fn halves(bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    let (lattice, curve) =
        bytes.split_last_chunk::<32>().ok_or_else(|| invalid_input(Kem::XWing))?;
    Ok((lattice, curve))
}

fn combine(
    lattice: &Secret<32>,
    curve: &Secret<32>,
    curve_ciphertext: &[u8],
    curve_public: &[u8],
) -> Secret<32> {
    let parts = [lattice.expose(), curve.expose(), curve_ciphertext, curve_public, COMBINER_LABEL];
    parts.iter().fold(Sha3_256::new(), Digest::chain_update).finalize().0.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::{RustCrypto, at_once};

    const PUBLIC_LEN: usize = Kem::XWing.public_len();
    const CIPHERTEXT_LEN: usize = Kem::XWing.ciphertext_len();

    #[test]
    fn both_ends_agree_and_malformed_values_are_refused() {
        let key = at_once(key_on(&RustCrypto, &[1; 32])).unwrap();
        let encapsulate = |public: &[u8]| at_once(encapsulate_on(&RustCrypto, public, &[2; 64]));
        let sent = encapsulate(key.public()).unwrap();
        assert_eq!((key.public().len(), sent.ciphertext.len()), (PUBLIC_LEN, CIPHERTEXT_LEN));
        assert_eq!(at_once(key.decapsulate(&sent.ciphertext)).unwrap(), sent.secret);

        for public in [&[][..], &key.public()[1..], &[0xff; PUBLIC_LEN], &[0; PUBLIC_LEN]] {
            assert!(encapsulate(public).is_err());
        }
        for ciphertext in [&[][..], &sent.ciphertext[1..], &[0; CIPHERTEXT_LEN]] {
            assert!(at_once(key.decapsulate(ciphertext)).is_err());
        }
    }
}
