//! Sessions with another cipher and KEM than the default ones.

use std::time::Duration;

use skybridge_base::FailureCode;
use skybridge_crypto::Kem;
use skybridge_crypto::aead::Cipher;
use skybridge_session::{Algorithms, KeyLimits, Padding};

use crate::message;
use crate::pair::Pair;

fn pair(ciphers: [Cipher; 2], kems: [Kem; 2]) -> Pair {
    let limits = KeyLimits { records_per_key: 3, root_lifetime: Duration::from_millis(30) };
    let algorithms = [0, 1].map(|end| Algorithms { cipher: ciphers[end], rekeying: kems[end] });
    Pair::using(algorithms, 0, Padding::Off, limits)
}

#[test]
fn each_cipher_carries_short_and_bulk_records_across_key_changes() {
    for cipher in Cipher::ALL {
        let mut pair = pair([cipher; 2], [Kem::MlKem1024; 2]);
        let messages: Vec<_> = (0..12).map(|index| message(index, index * 700)).collect();
        for message in &messages {
            pair.send(0, message.clone());
            pair.run(25);
        }
        assert!(pair.received(1) == messages, "{cipher:?}");
        assert!(pair.ends.iter().all(|end| end.epoch >= 2 && end.failure.is_none()), "{cipher:?}");
    }
}

#[test]
fn a_bulk_record_of_another_cipher_is_not_the_hosts_aes() {
    for cipher in Cipher::ALL.into_iter().filter(|&cipher| cipher != Cipher::Aes256Gcm) {
        let mut pair = pair([cipher, Cipher::Aes256Gcm], [Kem::XWing; 2]);
        pair.send(0, message(0, 5000));
        pair.run(25);
        assert!(pair.ends[0].sent[0].1.len() > 5000, "the bulk record is the first");
        assert_eq!(pair.received(1).len(), 0);
        assert_eq!(pair.ends[1].failure.as_ref().unwrap().code, FailureCode::RecordAltered);
    }
}

#[test]
fn rekeying_uses_the_chosen_kem() {
    let mut pair = pair([Cipher::Aes256Gcm; 2], [Kem::MlKem1024, Kem::XWing]);
    pair.run(100);
    assert_eq!(pair.ends[1].failure.as_ref().unwrap().code, FailureCode::ProtocolViolation);
}
