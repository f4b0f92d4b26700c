//! The rules that span a listener's connections.

use skybridge_bindings::convert::{time, to_js};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = maxCallsAtOnce)]
pub fn max_calls_at_once() -> usize {
    skybridge_endpoint::MAX_CALLS_AT_ONCE
}

/// Times are milliseconds on any one clock.
#[wasm_bindgen]
#[derive(Debug, Default)]
pub struct Turns(skybridge_endpoint::Turns);

#[wasm_bindgen]
impl Turns {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Turns {
        Self::default()
    }

    pub fn join(&mut self, device_id: &str) -> u32 {
        self.0.join(device_id)
    }

    pub fn offer(&mut self, now: f64, transfer: u32, names: Vec<String>) {
        self.0.offer(time(now), transfer, names);
    }

    #[wasm_bindgen(js_name = setStalled)]
    pub fn set_stalled(&mut self, transfer: u32, is_stalled: bool) {
        self.0.set_stalled(transfer, is_stalled);
    }

    pub fn leave(&mut self, transfer: u32) {
        self.0.leave(transfer);
    }

    #[wasm_bindgen(unchecked_return_type = "TurnOrder | undefined")]
    pub fn poll(&mut self, now: f64) -> Result<JsValue, JsValue> {
        to_js(&self.0.poll(time(now)))
    }

    pub fn deadline(&self) -> Option<f64> {
        self.0.deadline().map(|deadline| deadline.0 as f64)
    }
}
