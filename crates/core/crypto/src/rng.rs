use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng as _, SeedableRng};

use crate::Secret;

/// Stretches a seed from the platform into all the randomness that a connection needs.
///
/// Each draw replaces the key, so a later look at memory does not reveal earlier draws.
#[derive(Debug)]
pub struct Rng {
    key: Secret<32>,
}

impl Rng {
    pub fn new(seed: &Secret<32>) -> Self {
        Self { key: seed.clone() }
    }

    pub fn fill(&mut self, bytes: &mut [u8]) {
        self.stream().fill_bytes(bytes);
    }

    /// For public values, such as nonces.
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill(&mut bytes);
        bytes
    }

    pub fn secret<const N: usize>(&mut self) -> Secret<N> {
        Secret::fill(|bytes| self.fill(bytes))
    }

    /// An independent generator.
    pub fn fork(&mut self) -> Self {
        Self { key: self.secret() }
    }

    /// One draw of any length, for libraries that want a `rand_core` generator.
    pub(crate) fn stream(&mut self) -> ChaCha20Rng {
        let mut stream = ChaCha20Rng::from_seed(*self.key.expose());
        self.key = Secret::fill(|key| stream.fill_bytes(key));
        stream
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_repeats_its_draws_and_no_draw_repeats_another() {
        let draws = |seed| {
            let mut rng = Rng::new(&Secret::from([seed; 32]));
            [rng.array::<16>(), rng.fork().array(), rng.array()]
        };
        assert_eq!(draws(1), draws(1));

        let mut all = [draws(1), draws(2)].concat();
        all.sort();
        all.dedup();
        assert_eq!(all.len(), 6);
    }
}
