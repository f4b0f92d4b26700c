use skybridge_crypto::provider::RustCrypto;

use super::*;

fn rng(seed: u8) -> Rng {
    Rng::new(&Secret::from([seed; 32]))
}

fn hop(seed: u8) -> PrivateKeys {
    PrivateKeys::new(&RustCrypto, [7; ID_LEN], &rng(seed).secret()).unwrap()
}

fn all() -> impl Iterator<Item = Variant> {
    Variant::PUBLISHED.into_iter().chain([Variant::AUTHENTICATED])
}

/// Succeeds if a client that pins `hop(1)` ends with the keys of whoever answered.
fn run(variant: Variant, answerer: &PrivateKeys, alter: impl Fn(&mut [u8])) -> Result<()> {
    let begun = variant.begin(&RustCrypto, hop(1).public(), &mut rng(2))?;
    let (mut reply, keys) =
        variant.answer(&RustCrypto, answerer, begun.onionskin(), &mut rng(3))?;
    alter(&mut reply);
    assert_eq!(begun.finish(&reply)?, keys);
    Ok(())
}

#[test]
fn each_variant_agrees_on_keys_in_its_exact_sizes() {
    for (variant, sizes) in all().zip([(52, 64), (820, 800), (852, 832), (2324, 1152)]) {
        let begun = variant.begin(&RustCrypto, hop(1).public(), &mut rng(2)).unwrap();
        assert_eq!(begun.onionskin().len(), sizes.0);
        run(variant, &hop(1), |reply| assert_eq!(reply.len(), sizes.1)).unwrap();
    }
}

#[test]
fn anyone_can_answer_as_the_hop_in_the_published_variants_and_nobody_in_ours() {
    let public = || hop(1).public;
    let stranger = PrivateKeys { public: public(), ..hop(9) };
    for variant in Variant::PUBLISHED {
        run(variant, &stranger, |_| {}).unwrap();
    }

    // As for one who has broken only the curve, or only the lattice.
    let with_dh_key = PrivateKeys { kem: hop(9).kem, ..hop(1) };
    let with_kem_key = PrivateKeys { dh: hop(9).dh, ..hop(1) };
    for impostor in [stranger, with_dh_key, with_kem_key] {
        let failure = run(Variant::AUTHENTICATED, &impostor, |_| {}).unwrap_err();
        assert_eq!(failure.code, FailureCode::IdentityMismatch);
    }
}

#[test]
fn the_published_hybrid_follows_the_papers_schedule() {
    let [.., hybrid] = Variant::PUBLISHED;
    let begun = hybrid.begin(&RustCrypto, hop(1).public(), &mut rng(2)).unwrap();
    let (reply, keys) =
        hybrid.answer(&RustCrypto, &hop(1), begun.onionskin(), &mut rng(3)).unwrap();

    let secret = |key: usize, ciphertext| at_once(begun.keys[key].decapsulate(ciphertext)).unwrap();
    let joined = [*secret(0, &reply[..768]).expose(), *secret(1, &reply[768..800]).expose()];
    let secret: Secret<32> = kdf::hkdf(&joined.concat(), b"", &[b"hybrid-ntor-combine"]);
    let t = [&begun.onionskin[..832], &reply[..800], &[7; 20]].concat();
    let output: Secret<112> = kdf::hkdf(secret.expose(), &kdf::hash(&[&t]), &[b"hybrid-ntor-keys"]);
    assert_eq!(reply[800..], kdf::hmac(&output.expose()[..32], &[&t, b"server"]));
    assert_eq!(keys.expose()[..], output.expose()[32..]);
}

#[test]
fn an_altered_reply_or_a_misdirected_onionskin_is_refused() {
    for variant in all() {
        let len = variant.reply_len();
        for at in [0, len - AUTH_LEN - 1, len - 1] {
            assert!(run(variant, &hop(1), |reply| reply[at] ^= 1).is_err());
        }
        let other = PrivateKeys::new(&RustCrypto, [8; ID_LEN], &rng(1).secret()).unwrap();
        assert!(run(variant, &other, |_| {}).is_err());
        assert!(variant.answer(&RustCrypto, &hop(1), &[7; 51], &mut rng(3)).is_err());
    }
}
