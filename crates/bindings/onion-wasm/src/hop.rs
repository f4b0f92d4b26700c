use std::rc::Rc;

use js_sys::Uint8Array;
use skybridge_base::text;
use skybridge_crypto::Rng;
use skybridge_crypto::provider::RustCrypto;
use skybridge_onion::{DEFAULT_DAYS, Publisher};
use wasm_bindgen::prelude::*;

use crate::{fetched, from_js, message, take_entropy, throw, time, to_js};

/// What the keys of a hop, or of a list's publisher, come from.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Seed(skybridge_onion::Seed);

#[wasm_bindgen]
impl Seed {
    /// The stored form of a new one.
    pub fn generate(entropy: &mut [u8]) -> Result<Uint8Array, JsValue> {
        Ok(skybridge_onion::Seed(take_entropy(entropy)?).to_bytes().as_slice().into())
    }

    /// Wipes `stored`.
    #[wasm_bindgen(constructor)]
    pub fn new(stored: &mut [u8]) -> Result<Seed, JsValue> {
        let seed = skybridge_onion::Seed::from_bytes(stored);
        stored.fill(0);
        seed.map(Self).map_err(throw)
    }

    pub fn pin(&self) -> Result<String, JsValue> {
        Ok(Publisher::new(Rc::new(RustCrypto), &self.0).map_err(throw)?.pin())
    }

    #[wasm_bindgen(unchecked_return_type = "Publication")]
    pub fn publish(
        &self,
        now: f64,
        #[wasm_bindgen(unchecked_param_type = "[name: string, bytes: Uint8Array][]")]
        files: JsValue,
        entropy: &mut [u8],
        days: Option<u32>,
    ) -> Result<JsValue, JsValue> {
        let files: Vec<(String, Vec<u8>)> = from_js(files)?;
        let files: Vec<_> =
            files.into_iter().map(|(name, bytes)| (name, text::decode(&bytes))).collect();
        let (days, mut rng) = (days.unwrap_or(DEFAULT_DAYS), Rng::new(&take_entropy(entropy)?));
        let publisher = Publisher::new(Rc::new(RustCrypto), &self.0).map_err(throw)?;
        to_js(&publisher.publish(time(now), &files, days, &mut rng).map_err(throw)?)
    }
}

#[wasm_bindgen]
#[derive(Debug)]
pub struct Hop(skybridge_onion::Hop);

#[wasm_bindgen]
impl Hop {
    #[wasm_bindgen(constructor)]
    pub fn new(
        #[wasm_bindgen(unchecked_param_type = "HopConfig")] config: JsValue,
        seed: &Seed,
        entropy: &mut [u8],
    ) -> Result<Hop, JsValue> {
        let (config, entropy) = (from_js(config)?, take_entropy(entropy)?);
        let hop = skybridge_onion::Hop::new(&config, &seed.0, Rc::new(RustCrypto), &entropy);
        hop.map(Self).map_err(throw)
    }

    pub fn descriptor(&self) -> String {
        self.0.descriptor()
    }

    #[wasm_bindgen(js_name = maxCircuits)]
    pub fn max_circuits(&self) -> u32 {
        self.0.max_circuits()
    }

    #[wasm_bindgen(js_name = directorySource, unchecked_return_type = "Source")]
    pub fn directory_source(&self) -> Result<JsValue, JsValue> {
        to_js(&self.0.directory_source())
    }

    /// Takes the list, or as text the reason why there is none.
    #[wasm_bindgen(unchecked_return_type = "Refresh")]
    pub fn refresh(
        &self,
        now: f64,
        #[wasm_bindgen(unchecked_param_type = "Uint8Array | string")] outcome: JsValue,
    ) -> Result<JsValue, JsValue> {
        to_js(&self.0.refresh(time(now), fetched(&message(outcome))))
    }

    /// The caller's place is held until the passage is freed.
    pub fn admit(&self, now: f64, caller: &str) -> Option<Passage> {
        // A link-local address ends in the name of its interface.
        let caller = caller.split('%').next()?.parse().ok()?;
        self.0.admit(time(now), caller).map(Passage)
    }
}

#[wasm_bindgen]
#[derive(Debug)]
pub struct Passage(skybridge_onion::Passage);

#[wasm_bindgen]
impl Passage {
    pub fn requested(&mut self, now: f64, path: &str) {
        self.0.requested(time(now), path);
    }

    #[wasm_bindgen(js_name = farOpened)]
    pub fn far_opened(&mut self, now: f64) {
        self.0.far_opened(time(now));
    }

    pub fn closed(
        &mut self,
        now: f64,
        #[wasm_bindgen(unchecked_param_type = "Side")] side: JsValue,
    ) -> Result<(), JsValue> {
        self.0.closed(time(now), from_js(side)?);
        Ok(())
    }

    pub fn receive(
        &mut self,
        now: f64,
        #[wasm_bindgen(unchecked_param_type = "Side")] side: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Uint8Array | string")] data: JsValue,
    ) -> Result<(), JsValue> {
        self.0.receive(time(now), from_js(side)?, message(data));
        Ok(())
    }

    pub fn written(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Side")] side: JsValue,
    ) -> Result<(), JsValue> {
        self.0.written(from_js(side)?);
        Ok(())
    }

    #[wasm_bindgen(unchecked_return_type = "PassageOutput | undefined")]
    pub fn poll(&mut self, now: f64) -> Result<JsValue, JsValue> {
        to_js(&self.0.poll(time(now)))
    }

    pub fn deadline(&self) -> Option<f64> {
        self.0.deadline().map(|deadline| deadline.0 as f64)
    }
}
