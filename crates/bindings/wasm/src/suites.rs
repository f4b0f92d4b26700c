//! Which providers and suites there are.

use std::rc::Rc;

use serde::Serialize;
use skybridge_bindings::JsProvider;
use skybridge_bindings::convert::{throw, to_js};
use skybridge_bindings::providers::{available, select};
use skybridge_crypto::Provider;
use skybridge_crypto::provider::Limited;
use skybridge_handshake::{Mode, Suite, catalogue};
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
struct ProviderListing {
    name: &'static str,
    suites: Vec<Suite>,
}

/// Every provider that can be named here, the default first, with the suites that it runs.
#[wasm_bindgen(
    js_name = listProviders,
    unchecked_return_type = "{ name: string; suites: string[] }[]"
)]
pub fn list_providers(platform: Option<JsProvider>) -> Result<JsValue, JsValue> {
    let mut providers = available(platform);
    providers.push(Rc::new(Limited::ClassicOnly));
    providers.push(Rc::new(Limited::Refusing));
    let list = |provider: &Rc<dyn Provider>| ProviderListing {
        name: provider.name(),
        suites: Suite::all().filter(|suite| suite.runs_on(&**provider)).collect(),
    };
    to_js(&providers.iter().map(list).collect::<Vec<_>>())
}

/// Every suite, most preferred first. It runs each handshake in memory to measure it.
#[wasm_bindgen(js_name = listSuites, unchecked_return_type = "SuiteListing[]")]
pub fn list_suites() -> Result<JsValue, JsValue> {
    let listings = select(None, Mode::Default, None).and_then(catalogue);
    to_js(&listings.map_err(throw)?)
}
