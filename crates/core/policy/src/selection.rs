use std::rc::Rc;

use skybridge_base::{Failure, FailureCode, Result, text};
use skybridge_crypto::Provider;
use skybridge_crypto::provider::Limited;

use crate::{Mode, Suite};

/// Picks the provider that the user `forced`, else the first of `available` that can run a
/// post-quantum suite. If none can, a strict mode gets the provider that refuses every call, and
/// the default mode the classic one.
///
/// Each platform lists what it has in one fixed order, fastest first.
pub fn select_provider(
    available: &[Rc<dyn Provider>],
    forced: Option<&str>,
    mode: Mode,
) -> Result<Rc<dyn Provider>> {
    let classic: Rc<dyn Provider> = Rc::new(Limited::ClassicOnly);
    let refusing: Rc<dyn Provider> = Rc::new(Limited::Refusing);
    let Some(name) = forced else {
        let last_resort = if mode.requires_post_quantum() { &refusing } else { &classic };
        let best = available.iter().find(|provider| runs_post_quantum(provider.as_ref()));
        return Ok(best.unwrap_or(last_resort).clone());
    };

    let all = || available.iter().chain([&classic, &refusing]);
    all().find(|provider| provider.name() == name).cloned().ok_or_else(|| {
        let names: Vec<_> = all().map(|provider| provider.name()).collect();
        let name = text::excerpt(name, 40);
        let message = format!("There is no provider \"{name}\" here. Use {}.", names.join(", "));
        Failure::new(FailureCode::Usage, message)
    })
}

/// Whether `provider` can run a post-quantum suite that is tried without being named.
pub fn runs_post_quantum(provider: &dyn Provider) -> bool {
    Suite::automatic().any(|suite| suite.is_post_quantum() && suite.runs_on(provider))
}

#[cfg(test)]
mod tests {
    use skybridge_crypto::provider::RustCrypto;

    use super::*;

    #[test]
    fn takes_the_first_post_quantum_provider_and_ends_as_the_mode_says() {
        let both: [Rc<dyn Provider>; 2] = [Rc::new(Limited::ClassicOnly), Rc::new(RustCrypto)];
        let chosen = |available, mode| select_provider(available, None, mode).unwrap().name();
        assert_eq!(chosen(&both, Mode::Default), "rustcrypto");
        assert_eq!(chosen(&both, Mode::Strict), "rustcrypto");
        assert_eq!(chosen(&[], Mode::Default), "classic");
        assert_eq!(chosen(&both[..1], Mode::Strict), "refusing");
        assert_eq!(chosen(&[], Mode::StrictBootstrap), "refusing");
    }

    #[test]
    fn a_forced_provider_is_used_or_the_choices_are_named() {
        let force = |name| select_provider(&[Rc::new(RustCrypto)], Some(name), Mode::Default);
        for name in ["rustcrypto", "classic", "refusing"] {
            assert_eq!(force(name).unwrap().name(), name);
        }
        let failure = force("liboqs").unwrap_err();
        assert_eq!(failure.code, FailureCode::Usage);
        assert!(failure.message.contains("rustcrypto, classic, refusing"));
    }
}
