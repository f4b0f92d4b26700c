//! What is done to each frame or record.

use std::hint::black_box;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use serde_json::json;
use skybridge_crypto::Rng;
use skybridge_crypto::aead::{Cipher, Key, record_nonce};
use skybridge_handshake::padding::{Buckets, Padding};

use super::{Arguments, Outcome, timed};
use crate::{unknown, wrong_result};

/// A cipher, or `aws-lc` for the native program's AES-256-GCM; record length; count. Gives the time to
/// seal that many records.
pub fn seal(arguments: &mut Arguments<'_>) -> Outcome {
    let (name, mut record) = (arguments.text()?, vec![0; arguments.parse()?]);
    let (key, iv) = ([1; 32], [2; 12].into());
    let mut nonces = (0..arguments.parse()?).map(|counter| record_nonce(&iv, counter));
    let mut time = 0.0;
    if name == "aws-lc" {
        let key =
            LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key).map_err(|_| wrong_result())?);
        let seal = |nonce| {
            let nonce = Nonce::assume_unique_for_key(nonce);
            black_box(key.seal_in_place_separate_tag(nonce, Aad::empty(), &mut record)).is_ok()
        };
        if !timed(&mut time, || nonces.all(seal)) {
            return Err(wrong_result().into());
        }
    } else {
        let cipher = Cipher::ALL.into_iter().find(|cipher| cipher.name() == name);
        let key = Key::of(cipher.ok_or_else(|| unknown(name))?, &key.into());
        timed(&mut time, || nonces.for_each(|it| drop(black_box(key.seal(&it, &[], &record)))));
    }
    Ok(json!(time))
}

/// Cap; the length of each frame. Gives the length of each under SBP2.
pub fn pad(arguments: &mut Arguments<'_>) -> Outcome {
    let padding =
        Padding { sbp1: None, sbp2: Some(Buckets::PowersOfTwo { cap: arguments.parse()? }) };
    let mut rng = Rng::new(&[1; 32].into());
    let pad = |len| padding.apply(vec![0; len], false, &mut rng).len();
    Ok(arguments.remaining_numbers()?.into_iter().map(pad).collect())
}
