//! Circuits, bound for JavaScript. Nothing is decided here, and a function that fails throws a
//! plain `Failure`. Times are milliseconds since the Unix epoch. Entropy is 32 random bytes, which
//! are wiped.

use std::rc::Rc;

use js_sys::Uint8Array;
use skybridge_bindings::convert::{take_seed, throw, time, to_js};
use skybridge_crypto::provider::RustCrypto;
use skybridge_onion::{Message, Via};
use wasm_bindgen::prelude::*;

fn message(value: JsValue) -> Message {
    match value.as_string() {
        Some(text) => Message::Text(text),
        None => Message::Binary(value.unchecked_into::<Uint8Array>().to_vec()),
    }
}

/// Throws if `via` names no list of hops.
#[wasm_bindgen(js_name = sourceOf, unchecked_return_type = "Source")]
pub fn source_of(via: &str) -> Result<JsValue, JsValue> {
    to_js(&Via::parse(via).map_err(throw)?.source())
}

#[wasm_bindgen]
#[derive(Debug)]
pub struct Client(skybridge_onion::Client);

#[wasm_bindgen]
impl Client {
    #[wasm_bindgen(constructor)]
    pub fn new(via: &str, entropy: &mut [u8]) -> Result<Client, JsValue> {
        let seed = take_seed(entropy)?;
        skybridge_onion::Client::new(via, Rc::new(RustCrypto), &seed).map(Self).map_err(throw)
    }

    #[wasm_bindgen(js_name = recallGuards)]
    pub fn recall_guards(&self, now: f64, stored: &[u8]) {
        self.0.recall_guards(time(now), stored);
    }

    pub fn guards(&self) -> Option<Vec<u8>> {
        self.0.guards()
    }

    pub fn open(&self, now: f64, url: &str) -> Result<Tunnel, JsValue> {
        self.0.open(time(now), url).map(Tunnel).map_err(throw)
    }
}

#[wasm_bindgen]
#[derive(Debug)]
pub struct Tunnel(skybridge_onion::Tunnel);

#[wasm_bindgen]
impl Tunnel {
    /// Takes the list, or as text the reason why there is none.
    pub fn fetched(
        &mut self,
        now: f64,
        #[wasm_bindgen(unchecked_param_type = "Uint8Array | string")] outcome: JsValue,
    ) {
        match message(outcome) {
            Message::Binary(list) => self.0.fetched(time(now), Ok(&list)),
            Message::Text(reason) => self.0.fetched(time(now), Err(&reason)),
        }
    }

    #[wasm_bindgen(js_name = socketOpened)]
    pub fn socket_opened(&mut self, now: f64) {
        self.0.socket_opened(time(now));
    }

    #[wasm_bindgen(js_name = socketClosed)]
    pub fn socket_closed(&mut self, now: f64, reason: &str) {
        self.0.socket_closed(time(now), reason);
    }

    pub fn receive(
        &mut self,
        now: f64,
        #[wasm_bindgen(unchecked_param_type = "Uint8Array | string")] data: JsValue,
    ) {
        self.0.receive(time(now), message(data));
    }

    pub fn send(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Uint8Array | string")] data: JsValue,
    ) {
        self.0.send(message(data));
    }

    pub fn close(&mut self, now: f64) {
        self.0.close(time(now));
    }

    #[wasm_bindgen(unchecked_return_type = "TunnelOutput | undefined")]
    pub fn poll(&mut self, now: f64) -> Result<JsValue, JsValue> {
        to_js(&self.0.poll(time(now)))
    }

    pub fn deadline(&self) -> Option<f64> {
        self.0.deadline().map(|deadline| deadline.0 as f64)
    }
}
