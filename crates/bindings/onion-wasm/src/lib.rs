//! Circuits, bound for JavaScript. Nothing is decided here, and a function that fails throws a
//! plain `Failure`. Times are milliseconds since the Unix epoch. Entropy is 32 random bytes, which
//! are wiped.

mod client;

use js_sys::Uint8Array;
use serde::Serialize;
use skybridge_base::{Failure, FailureCode, Time};
use skybridge_crypto::Secret;
use skybridge_onion::Message;
use wasm_bindgen::prelude::*;

fn time(millis: f64) -> Time {
    Time(millis as u64)
}

fn take_entropy(bytes: &mut [u8]) -> Result<Secret<32>, JsValue> {
    let secret = Secret::from_slice(bytes);
    bytes.fill(0);
    secret.ok_or_else(|| throw(Failure::new(FailureCode::Usage, "A seed is 32 bytes long.")))
}

fn message(value: JsValue) -> Message {
    match value.as_string() {
        Some(text) => Message::Text(text),
        None => Message::Binary(value.unchecked_into::<Uint8Array>().to_vec()),
    }
}

/// A list of hops comes as bytes, and the reason why there is none as text.
fn fetched(outcome: &Message) -> Result<&[u8], &str> {
    match outcome {
        Message::Binary(list) => Ok(list),
        Message::Text(reason) => Err(reason),
    }
}

fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(serde_wasm_bindgen::to_value(value)?)
}

fn throw(failure: Failure) -> JsValue {
    to_js(&failure).unwrap_or_else(|error| error)
}
