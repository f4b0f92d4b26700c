//! The providers that a module offers.

use std::rc::Rc;

use skybridge_base::Result;
use skybridge_crypto::Provider;
use skybridge_crypto::provider::RustCrypto;
use skybridge_handshake::{Mode, select_provider};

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

pub fn available(platform: Option<JsProvider>) -> Vec<Rc<dyn Provider>> {
    let mut providers = built_in();
    providers.extend(platform.and_then(probe));
    providers
}

pub fn probe(platform: JsProvider) -> Option<Rc<dyn Provider>> {
    PlatformProvider::probe(platform)
}
