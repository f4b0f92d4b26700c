//! Which providers this module offers, and which suites there are.

use std::rc::Rc;

use serde::Serialize;
use skybridge_base::Result;
use skybridge_crypto::Provider;
use skybridge_crypto::provider::{Limited, RustCrypto};
use skybridge_handshake::{Mode, Suite, catalogue, select_provider};
use wasm_bindgen::prelude::*;

use crate::convert::{throw, to_js};
use crate::platform_provider::{JsProvider, PlatformProvider};

/// The default first.
pub fn built_in() -> Vec<Rc<dyn Provider>> {
    vec![
        #[cfg(target_feature = "simd128")]
        Rc::new(skybridge_simd::Simd::default()),
        Rc::new(RustCrypto),
    ]
}

/// The platform is probed only for a name that is not built in.
pub fn select(
    forced: Option<&str>,
    mode: Mode,
    platform: Option<JsProvider>,
) -> Result<Rc<dyn Provider>> {
    select_provider(&built_in(), forced, mode)
        .or_else(|_| select_provider(&available(platform), forced, mode))
}

fn available(platform: Option<JsProvider>) -> Vec<Rc<dyn Provider>> {
    let mut providers = built_in();
    providers.extend(platform.and_then(PlatformProvider::probe));
    providers
}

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
