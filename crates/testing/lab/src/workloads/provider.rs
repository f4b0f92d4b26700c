//! Each primitive as the handshakes use it: private keys are kept, public keys arrive as bytes.

use std::rc::Rc;

use skybridge_base::Result;
use skybridge_crypto::provider::at_once;
use skybridge_crypto::{Kem, Provider, Scheme, Secret};

use super::{Inputs, Workload, ensure, keep};
use crate::unknown;

pub fn kem(provider: Rc<dyn Provider>, kem: Kem, step: &str) -> Result<Workload> {
    let mut inputs = Inputs::default();
    let mut draw = move |len: usize| inputs.draw::<64>()[..len].to_vec();
    let key = at_once(provider.kem_key(kem, &draw(kem.seed_len())))?;
    let sent = at_once(provider.encapsulate(kem, key.public(), &draw(kem.coins_len())))?;
    Ok(match step {
        "keygen" => {
            Box::new(move || keep(at_once(provider.kem_key(kem, &draw(kem.seed_len()))).ok()))
        }
        "encaps" => Box::new(move || {
            keep(at_once(provider.encapsulate(kem, key.public(), &draw(kem.coins_len()))).ok())
        }),
        "decaps" => {
            Box::new(move || ensure(at_once(key.decapsulate(&sent.ciphertext))? == sent.secret))
        }
        _ => return Err(unknown(step)),
    })
}

pub fn signature(provider: Rc<dyn Provider>, scheme: Scheme, step: &str) -> Result<Workload> {
    let mut inputs = Inputs::default();
    let key = at_once(provider.signing_key(scheme, &inputs.draw().into()))?;
    let coins = Secret::from(inputs.draw());
    let message = inputs.draw::<32>();
    let signature = at_once(key.sign(&message, &coins))?;
    Ok(match step {
        "keygen" => Box::new(move || {
            keep(at_once(provider.signing_key(scheme, &inputs.draw().into())).ok())
        }),
        "sign" => Box::new(move || keep(at_once(key.sign(&inputs.draw::<32>(), &coins)).ok())),
        "verify" => Box::new(move || {
            ensure(at_once(provider.verify(scheme, key.public(), &message, &signature))?)
        }),
        _ => return Err(unknown(step)),
    })
}
