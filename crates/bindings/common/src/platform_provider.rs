//! The runtime's own cryptography as a provider. It runs only the suites whose algorithms the
//! runtime has, so that a session which names it was computed by it.

use std::rc::Rc;

use js_sys::futures::JsFuture;
use js_sys::{Promise, Uint8Array};
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::provider::{Pending, RustCrypto, invalid_input, unavailable};
use skybridge_crypto::{
    Algorithm, Encapsulation, Kem, KemKey, Provider, Scheme, Secret, SigningKey, xwing,
};
use skybridge_handshake::Suite;
use wasm_bindgen::prelude::*;

const NAMES: [&str; 2] = ["webcrypto", "node"];

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
/**
 * A runtime's own primitives. An algorithm is named as in WebCrypto, and keys are raw. A call that
 * is given a malformed key or ciphertext throws. Seeds and secrets are wiped once it has settled.
 */
export interface PlatformProvider {
  name: "webcrypto" | "node";
  /** The probe. No other method is called for an algorithm that fails it. */
  supports(algorithm: string): boolean;
  kemKey(algorithm: string, seed: Uint8Array): Eventually<PlatformKemKey>;
  /** Only for ML-KEM. */
  encapsulate(algorithm: string, publicKey: Uint8Array): Eventually<PlatformEncapsulation>;
  signingKey(algorithm: string, seed: Uint8Array): Eventually<PlatformSigningKey>;
  verify(algorithm: string, publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): Eventually<boolean>;
}
export interface PlatformKemKey {
  publicKey: Uint8Array;
  /** For X25519, the ciphertext is the other side's public key. */
  decapsulate(ciphertext: Uint8Array): Eventually<Uint8Array>;
}
export interface PlatformSigningKey {
  publicKey: Uint8Array;
  sign(message: Uint8Array): Eventually<Uint8Array>;
}
export interface PlatformEncapsulation {
  ciphertext: Uint8Array;
  secret: Uint8Array;
}
export type Eventually<Value> = Value | Promise<Value>;
"#;

/// A value or a promise of one, unless the call threw.
type Called = Result<JsValue, JsValue>;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "PlatformProvider")]
    #[derive(Debug)]
    pub type JsProvider;
    #[wasm_bindgen(method, getter)]
    fn name(this: &JsProvider) -> String;
    #[wasm_bindgen(method, catch)]
    fn supports(this: &JsProvider, algorithm: &str) -> Result<bool, JsValue>;
    #[wasm_bindgen(method, catch, js_name = kemKey)]
    fn kem_key(this: &JsProvider, algorithm: &str, seed: &Uint8Array) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn encapsulate(this: &JsProvider, algorithm: &str, key: Vec<u8>) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = signingKey)]
    fn signing_key(
        this: &JsProvider,
        algorithm: &str,
        seed: &Uint8Array,
    ) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn verify(
        this: &JsProvider,
        algorithm: &str,
        key: Vec<u8>,
        message: Vec<u8>,
        signature: Vec<u8>,
    ) -> Result<JsValue, JsValue>;

    #[derive(Debug)]
    type JsKey;
    #[wasm_bindgen(method, getter, js_name = publicKey)]
    fn public_key(this: &JsKey) -> Vec<u8>;
    #[wasm_bindgen(method, catch)]
    fn decapsulate(this: &JsKey, ciphertext: Vec<u8>) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn sign(this: &JsKey, message: Vec<u8>) -> Result<JsValue, JsValue>;

    type JsEncapsulation;
    #[wasm_bindgen(method, getter)]
    fn ciphertext(this: &JsEncapsulation) -> Vec<u8>;
    #[wasm_bindgen(method, getter)]
    fn secret(this: &JsEncapsulation) -> Uint8Array;
}

#[derive(Debug)]
pub struct PlatformProvider {
    name: &'static str,
    found: Vec<Algorithm>,
    js: JsProvider,
}

impl PlatformProvider {
    /// `None` if the runtime has too little for any suite.
    pub fn probe(js: JsProvider) -> Option<Rc<dyn Provider>> {
        let name = NAMES.into_iter().find(|name| *name == js.name())?;
        let is_found = |algorithm: &Algorithm| js.supports(algorithm.name()).unwrap_or(false);
        let found = Algorithm::ALL.into_iter().filter(is_found).collect();
        let provider = Self { name, found, js };
        let is_of_use = Suite::all().any(|suite| suite.runs_on(&provider));
        is_of_use.then(|| Rc::new(provider) as Rc<dyn Provider>)
    }

    async fn import(
        &self,
        algorithm: Algorithm,
        seed: &[u8],
        import: fn(&JsProvider, &str, &Uint8Array) -> Called,
    ) -> Result<Rc<Key>> {
        let seed = Lent(seed.into());
        let js: Option<JsKey> = settle(import(&self.js, algorithm.name(), &seed.0)).await;
        let js = js.ok_or_else(|| unavailable(self, algorithm))?;
        Ok(Rc::new(Key { algorithm, public: js.public_key(), js }))
    }
}

impl Provider for PlatformProvider {
    fn name(&self) -> &'static str {
        self.name
    }

    fn supports(&self, algorithm: Algorithm) -> bool {
        if algorithm == Kem::XWing.into() {
            return self.supports(Kem::MlKem768.into()) && self.supports(Kem::X25519.into());
        }
        self.found.contains(&algorithm)
    }

    fn kem_key<'a>(&'a self, kem: Kem, seed: &'a [u8]) -> Pending<'a, Rc<dyn KemKey>> {
        if kem == Kem::XWing {
            return xwing::key_on(self, seed);
        }
        Box::pin(async move {
            Ok(self.import(kem.into(), seed, JsProvider::kem_key).await? as Rc<dyn KemKey>)
        })
    }

    fn encapsulate<'a>(
        &'a self,
        kem: Kem,
        public: &'a [u8],
        coins: &'a [u8],
    ) -> Pending<'a, Encapsulation> {
        match kem {
            Kem::XWing => xwing::encapsulate_on(self, public, coins),
            Kem::X25519 => Box::pin(async move {
                let ephemeral = self.kem_key(kem, coins).await?;
                let secret = ephemeral.decapsulate(public).await?;
                Ok(Encapsulation { ciphertext: ephemeral.public().into(), secret })
            }),
            Kem::MlKem512 | Kem::MlKem768 | Kem::MlKem1024 => Box::pin(async move {
                let sending = self.js.encapsulate(Algorithm::from(kem).name(), public.into());
                let sent: JsEncapsulation =
                    settle(sending).await.ok_or_else(|| invalid_input(kem))?;
                let secret = take_secret(sent.secret()).ok_or_else(|| invalid_input(kem))?;
                Ok(Encapsulation { ciphertext: sent.ciphertext(), secret })
            }),
        }
    }

    fn signing_key<'a>(
        &'a self,
        scheme: Scheme,
        seed: &'a Secret<32>,
    ) -> Pending<'a, Rc<dyn SigningKey>> {
        Box::pin(async move {
            let key = self.import(scheme.into(), seed.expose(), JsProvider::signing_key).await?;
            Ok(key as Rc<dyn SigningKey>)
        })
    }

    fn verify<'a>(
        &'a self,
        scheme: Scheme,
        public: &'a [u8],
        message: &'a [u8],
        signature: &'a [u8],
    ) -> Pending<'a, bool> {
        // A peer also signs with keys that the suite does not use, such as its P-256 proof key.
        if !self.supports(scheme.into()) {
            return RustCrypto.verify(scheme, public, message, signature);
        }
        Box::pin(async move {
            let name = Algorithm::from(scheme).name();
            let checking = self.js.verify(name, public.into(), message.into(), signature.into());
            Ok(settle(checking).await == Some(JsValue::TRUE))
        })
    }
}

#[derive(Debug)]
struct Key {
    algorithm: Algorithm,
    public: Vec<u8>,
    js: JsKey,
}

impl KemKey for Key {
    fn public(&self) -> &[u8] {
        &self.public
    }

    fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, Secret<32>> {
        Box::pin(async move {
            let secret = settle(self.js.decapsulate(ciphertext.into())).await;
            secret.and_then(take_secret).ok_or_else(|| invalid_input(self.algorithm))
        })
    }
}

impl SigningKey for Key {
    fn public(&self) -> &[u8] {
        &self.public
    }

    fn sign<'a>(&'a self, message: &'a [u8], _: &'a Secret<32>) -> Pending<'a, Vec<u8>> {
        Box::pin(async move {
            let signature: Option<Uint8Array> = settle(self.js.sign(message.into())).await;
            signature.map(|signature| signature.to_vec()).ok_or_else(|| {
                let message = "The runtime's own key would not sign. Choose another provider.";
                Failure::new(FailureCode::Internal, message)
            })
        })
    }
}

/// `None` if the call threw or its promise was rejected.
async fn settle<T: JsCast>(called: Called) -> Option<T> {
    let promise: Promise = Promise::resolve(&called.ok()?).unchecked_into();
    JsFuture::from(promise).await.ok().map(JsCast::unchecked_into)
}

/// A secret on the JavaScript heap, wiped on drop.
struct Lent(Uint8Array);

impl Drop for Lent {
    fn drop(&mut self) {
        self.0.fill(0, 0, self.0.length());
    }
}

fn take_secret(bytes: Uint8Array) -> Option<Secret<32>> {
    let bytes = Lent(bytes);
    (bytes.0.length() == 32).then(|| Secret::fill(|secret| bytes.0.copy_to(secret)))
}
