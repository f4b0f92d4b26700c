use sha3::{Digest, Sha3_256, Sha3_512};
use shake::{ExtendableOutput, Shake128, Shake256};

use super::Check;
use super::scalar::rng;
use crate::keccak::{Function, SHA3_256, SHA3_512, SHAKE128, SHAKE256, Sponge, SpongePair, hash};

pub const CHECKS: &[Check] =
    &[("Keccak, one stream", one_stream), ("Keccak, two lanes", two_lanes)];

type Reference = fn(&[u8], &mut [u8]);

const STREAMS: [(Function, Reference); 2] = [
    (SHAKE128, |input, output| Shake128::digest_xof(input, output)),
    (SHAKE256, |input, output| Shake256::digest_xof(input, output)),
];

/// RustCrypto's scalar code is the reference here.
fn one_stream() {
    let text = rng().array::<512>();
    for len in 0..=text.len() {
        let (input, parts) = (&text[..len], [&text[..len / 3], &[], &text[len / 3..len]]);
        assert_eq!(hash(SHA3_256, &parts), Sha3_256::digest(input).0);
        assert_eq!(hash(SHA3_512, &parts), Sha3_512::digest(input).0);
        for (function, reference) in STREAMS {
            let mut expected = vec![0; 3 * function.rate];
            reference(input, &mut expected);
            let mut sponge = Sponge::new(function, &parts);
            expected.chunks(function.rate).for_each(|block| assert_eq!(sponge.squeeze(), block));
        }
    }
}

fn two_lanes() {
    for seed in [&[0; 32][..], &[0xff; 64], &rng().array::<32>(), &rng().array::<64>()] {
        compare_lanes(seed, [[0], [0xff]]);
        compare_lanes(seed, [[0xff, 0xff], [1, 2]]);
    }
}

fn compare_lanes<const NONCE: usize>(seed: &[u8], nonces: [[u8; NONCE]; 2]) {
    for (function, reference) in STREAMS {
        let mut outputs = [[0; 3 * SHAKE128.rate]; 2];
        SpongePair::new(function, seed, nonces).squeeze(&mut outputs, 2 * function.rate + 1);
        for (output, nonce) in outputs.iter().zip(nonces) {
            let mut expected = vec![0; 3 * function.rate];
            reference(&[seed, &nonce].concat(), &mut expected);
            assert_eq!(output[..expected.len()], expected);
        }
    }
}
