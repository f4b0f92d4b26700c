//! ML-KEM and ML-DSA. A step starts from the bytes of its key, unless it is called `prepared`.

use skybridge_base::Result;
use skybridge_crypto::Kem;
use skybridge_crypto::vectors::Library;

use super::{Inputs, Workload, ensure, keep};
use crate::{PURE, unknown, wrong_result};

pub fn kem(library: &'static dyn Library, kem: Kem, step: &str) -> Result<Workload> {
    let mut inputs = Inputs::default();
    let keys = library.kem_keys(kem, &inputs.draw()).ok_or_else(wrong_result)?;
    let sent = library.encaps(kem, &keys.public, &inputs.draw()).ok_or_else(wrong_result)?;
    let prepared = library.decapsulator(kem, &keys.private).ok_or_else(wrong_result)?;
    let decapsulate =
        move |private: &[u8], ciphertext: &[u8]| library.decapsulator(kem, private)?(ciphertext);
    Ok(match step {
        "keygen" => Box::new(move || keep(library.kem_keys(kem, &inputs.draw()))),
        "encaps" => Box::new(move || keep(library.encaps(kem, &keys.public, &inputs.draw()))),
        "decaps" => Box::new(move || keep(decapsulate(&keys.private, &sent.ciphertext))),
        "decaps prepared" => Box::new(move || keep(prepared(&sent.ciphertext))),
        "keygen + encaps + decaps" => Box::new(move || {
            let keys = library.kem_keys(kem, &inputs.draw()).ok_or_else(wrong_result)?;
            let sent =
                library.encaps(kem, &keys.public, &inputs.draw()).ok_or_else(wrong_result)?;
            ensure(decapsulate(&keys.private, &sent.ciphertext) == Some(sent.secret))
        }),
        _ => return Err(unknown(step)),
    })
}

pub fn signature(library: &'static dyn Library, step: &str) -> Result<Workload> {
    let mut inputs = Inputs::default();
    let keys = library.signature_keys(&inputs.draw()).ok_or_else(wrong_result)?;
    let signer = library.signer(&keys.private).ok_or_else(wrong_result)?;
    let verifier = library.verifier(&keys.public).ok_or_else(wrong_result)?;
    let message = [PURE, &inputs.draw::<32>()].concat();
    let signature = signer(&message, &inputs.draw()).ok_or_else(wrong_result)?;
    Ok(match step {
        "keygen" => Box::new(move || keep(library.signature_keys(&inputs.draw()))),
        "sign" => Box::new(move || {
            keep(library.signer(&keys.private).and_then(|key| key(&message, &inputs.draw())))
        }),
        "sign prepared" => Box::new(move || keep(signer(&message, &inputs.draw()))),
        "verify" => Box::new(move || {
            ensure(library.verifier(&keys.public).is_some_and(|key| key(&message, &signature)))
        }),
        "verify prepared" => Box::new(move || ensure(verifier(&message, &signature))),
        _ => return Err(unknown(step)),
    })
}
