use std::sync::Arc;
use std::task::{Wake, Waker};

use js_sys::{Function, Uint8Array};
use serde::Serialize;
use serde::de::DeserializeOwned;
use skybridge_base::{Failure, FailureCode, Time};
use skybridge_crypto::Secret;
use skybridge_endpoint::Wire;
use wasm_bindgen::JsValue;

/// Bytes that stay on the JavaScript heap unless the core needs to read them.
#[derive(Debug, Serialize)]
pub struct JsBytes(#[serde(with = "serde_wasm_bindgen::preserve")] pub Uint8Array);

impl Wire for JsBytes {
    fn from_vec(bytes: Vec<u8>) -> Self {
        Self(bytes.as_slice().into())
    }

    fn into_vec(self) -> Vec<u8> {
        self.0.to_vec()
    }

    fn byte_len(&self) -> usize {
        self.0.length() as usize
    }
}

pub fn time(millis: f64) -> Time {
    Time(millis as u64)
}

/// Wipes `seed`.
pub fn take_seed(seed: &mut [u8]) -> Result<Secret<32>, JsValue> {
    let secret = Secret::from_slice(seed);
    seed.fill(0);
    secret.ok_or_else(|| throw(Failure::new(FailureCode::Usage, "A seed is 32 bytes long.")))
}

pub fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T, JsValue> {
    serde_wasm_bindgen::from_value(value).map_err(|error| {
        throw(Failure::new(FailureCode::Usage, format!("The core was given a bad value: {error}")))
    })
}

pub fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(serde_wasm_bindgen::to_value(value)?)
}

pub fn throw(failure: Failure) -> JsValue {
    to_js(&failure).unwrap_or_else(|error| error)
}

/// `wake` asks for a poll, and must not poll itself.
pub fn waker(wake: Function) -> Waker {
    Arc::new(JsWaker(wake)).into()
}

struct JsWaker(Function);

impl Wake for JsWaker {
    fn wake(self: Arc<Self>) {
        // The callback only schedules a poll, so there is no one to hand an exception to.
        let _ = self.0.call0(&JsValue::UNDEFINED);
    }
}
