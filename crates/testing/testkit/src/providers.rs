use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use skybridge_crypto::provider::{Pending, RustCrypto, at_once, unavailable};
use skybridge_crypto::{
    Algorithm, Encapsulation, Kem, KemKey, Provider, Rng, Scheme, Secret, SigningKey,
};

/// A provider that answers late, as WebCrypto does, and whose keys do too.
#[derive(Debug, Default)]
pub struct Deferred {
    /// An algorithm that it claims to have and then fails to compute.
    pub broken: Option<Algorithm>,
}

impl Deferred {
    fn later<'a, T: 'a>(&'a self, algorithm: Algorithm, work: Pending<'a, T>) -> Pending<'a, T> {
        Box::pin(async move {
            let result = later(work).await;
            if self.broken == Some(algorithm) { Err(unavailable(self, algorithm)) } else { result }
        })
    }
}

impl Provider for Deferred {
    fn name(&self) -> &'static str {
        "deferred"
    }

    fn supports(&self, _: Algorithm) -> bool {
        true
    }

    fn kem_key<'a>(&'a self, kem: Kem, seed: &'a [u8]) -> Pending<'a, Rc<dyn KemKey>> {
        let key = self.later(kem.into(), RustCrypto.kem_key(kem, seed));
        Box::pin(async { Ok(Rc::new(DeferredKey(key.await?)) as Rc<dyn KemKey>) })
    }

    fn encapsulate<'a>(
        &'a self,
        kem: Kem,
        public: &'a [u8],
        coins: &'a [u8],
    ) -> Pending<'a, Encapsulation> {
        self.later(kem.into(), RustCrypto.encapsulate(kem, public, coins))
    }

    fn signing_key<'a>(
        &'a self,
        scheme: Scheme,
        seed: &'a Secret<32>,
    ) -> Pending<'a, Rc<dyn SigningKey>> {
        let key = self.later(scheme.into(), RustCrypto.signing_key(scheme, seed));
        Box::pin(async { Ok(Rc::new(DeferredKey(key.await?)) as Rc<dyn SigningKey>) })
    }

    fn verify<'a>(
        &'a self,
        scheme: Scheme,
        public: &'a [u8],
        message: &'a [u8],
        signature: &'a [u8],
    ) -> Pending<'a, bool> {
        self.later(scheme.into(), RustCrypto.verify(scheme, public, message, signature))
    }
}

#[derive(Debug)]
struct DeferredKey<K>(K);

impl KemKey for DeferredKey<Rc<dyn KemKey>> {
    fn public(&self) -> &[u8] {
        self.0.public()
    }

    fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, Secret<32>> {
        later(self.0.decapsulate(ciphertext))
    }
}

impl SigningKey for DeferredKey<Rc<dyn SigningKey>> {
    fn public(&self) -> &[u8] {
        self.0.public()
    }

    fn sign<'a>(&'a self, message: &'a [u8], coins: &'a Secret<32>) -> Pending<'a, Vec<u8>> {
        later(self.0.sign(message, coins))
    }
}

/// Is pending for several polls, so that a host which ignores wakes stalls.
fn later<'a, T: 'a>(mut work: Pending<'a, T>) -> Pending<'a, T> {
    let mut polls = 0;
    Box::pin(poll_fn(move |context| {
        polls += 1;
        if polls < 5 {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        work.as_mut().poll(context)
    }))
}

/// Checks that two synchronous providers make the same keys, open each other's ciphertexts, accept
/// each other's signatures and refuse malformed input.
pub fn assert_providers_agree(first: &dyn Provider, second: &dyn Provider) {
    let mut rng = Rng::new(&Secret::from([1; 32]));
    for algorithm in Algorithm::ALL {
        for providers in [[first, second], [second, first]] {
            match algorithm {
                Algorithm::Kem(kem) => assert_kems_agree(kem, providers, &mut rng),
                Algorithm::Signature(scheme) => {
                    assert_signatures_agree(scheme, providers, &mut rng)
                }
            }
        }
    }
}

fn assert_kems_agree(kem: Kem, providers: [&dyn Provider; 2], rng: &mut Rng) {
    let seed: [u8; 64] = rng.array();
    let [key, twin] =
        providers.map(|it| at_once(it.kem_key(kem, &seed[..kem.seed_len()])).unwrap());
    assert_eq!(key.public(), twin.public(), "{kem:?}");

    let mut encapsulate = |public| at_once(providers[1].fresh_encapsulation(kem, public, rng));
    let sent = encapsulate(key.public()).unwrap();
    assert_eq!(at_once(key.decapsulate(&sent.ciphertext)).unwrap(), sent.secret, "{kem:?}");
    assert!(at_once(key.decapsulate(&sent.ciphertext[1..])).is_err(), "{kem:?}");
    assert!(encapsulate(&key.public()[1..]).is_err(), "{kem:?}");

    // A point of small order, or coefficients beyond the modulus.
    let invalid = vec![if kem == Kem::X25519 { 0 } else { 0xff }; kem.public_len()];
    assert!(encapsulate(&invalid).is_err(), "{kem:?}");
}

fn assert_signatures_agree(scheme: Scheme, providers: [&dyn Provider; 2], rng: &mut Rng) {
    let seed = rng.secret();
    let [key, twin] = providers.map(|it| at_once(it.signing_key(scheme, &seed)).unwrap());
    assert_eq!(key.public(), twin.public(), "{scheme:?}");

    let signature = at_once(key.sign(b"text", &rng.secret())).unwrap();
    let verify = |public: &[u8], message: &[u8], signature: &[u8]| {
        at_once(providers[1].verify(scheme, public, message, signature)).unwrap()
    };
    assert!(verify(key.public(), b"text", &signature), "{scheme:?}");
    assert!(!verify(key.public(), b"other", &signature), "{scheme:?}");
    assert!(!verify(key.public(), b"text", &signature[..signature.len() - 1]), "{scheme:?}");
    assert!(!verify(key.public(), b"text", &[]), "{scheme:?}");
    assert!(!verify(&key.public()[1..], b"text", &signature), "{scheme:?}");
}
