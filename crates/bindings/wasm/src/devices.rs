//! This device's identity and its list of paired devices. Both cross as the bytes that are stored.

use std::rc::Rc;

use js_sys::futures::JsFuture;
use js_sys::{Function, Promise, Uint8Array};
use skybridge_base::{Failure, FailureCode, text};
use skybridge_bindings::convert::{from_js, take_seed, throw, time, to_js};
use skybridge_crypto::provider::{Pending, der_signature};
use skybridge_crypto::{Secret, SigningKey};
use skybridge_endpoint::{Directory, PairedDevice, StoredRecord, Whereabouts};
use skybridge_handshake::{Device, Identity, KeyKind, Keyring, MAX_NAME_CHARS, TrustRecord};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Debug)]
pub struct OwnDevice(pub(crate) skybridge_endpoint::OwnDevice);

#[wasm_bindgen]
impl OwnDevice {
    /// `proof_key` is the uncompressed point of a P-256 key, and `sign` signs as WebCrypto does.
    #[wasm_bindgen(constructor)]
    pub fn new(
        identity: &[u8],
        proof_key: Option<Vec<u8>>,
        #[wasm_bindgen(
            unchecked_param_type = "((message: Uint8Array<ArrayBuffer>) => Promise<ArrayBuffer>) | undefined"
        )]
        sign: Option<Function>,
    ) -> Result<OwnDevice, JsValue> {
        let identity = Identity::from_bytes(identity).map_err(throw)?;
        let mut keyring = Keyring::new(&identity);
        if let Some((public, sign)) = proof_key.zip(sign) {
            keyring = keyring.with_signing_key(KeyKind::Proof, Rc::new(ProofKey { public, sign }));
        }
        let device = Device::with_keyring(&identity.name, keyring);
        Ok(Self(skybridge_endpoint::OwnDevice::new(device)))
    }
}

#[derive(Debug)]
struct ProofKey {
    public: Vec<u8>,
    sign: Function,
}

impl SigningKey for ProofKey {
    fn public(&self) -> &[u8] {
        &self.public
    }

    fn sign<'a>(&'a self, message: &'a [u8], _: &'a Secret<32>) -> Pending<'a, Vec<u8>> {
        let failed = || Failure::new(FailureCode::Storage, "This device's own key would not sign.");
        Box::pin(async move {
            let signing = self.sign.call1(&JsValue::UNDEFINED, &Uint8Array::from(message));
            let signing: Promise = signing.map_err(|_| failed())?.unchecked_into();
            let raw = JsFuture::from(signing).await.map_err(|_| failed())?;
            der_signature(&Uint8Array::new(&raw).to_vec()).ok_or_else(failed)
        })
    }
}

/// `seed` is 32 random bytes, which are wiped.
#[wasm_bindgen(js_name = newIdentity)]
pub fn new_identity(name: &str, seed: &mut [u8]) -> Result<Vec<u8>, JsValue> {
    Ok(Identity::new(name, take_seed(seed)?).to_bytes().to_vec())
}

#[wasm_bindgen(js_name = identityName)]
pub fn identity_name(identity: &[u8]) -> Result<String, JsValue> {
    Ok(text::excerpt(&Identity::from_bytes(identity).map_err(throw)?.name, MAX_NAME_CHARS))
}

#[wasm_bindgen(js_name = renameIdentity)]
pub fn rename_identity(identity: &[u8], name: &str) -> Result<Vec<u8>, JsValue> {
    let mut identity = Identity::from_bytes(identity).map_err(throw)?;
    identity.name = Directory::check_name(name).map_err(throw)?.into();
    Ok(identity.to_bytes().to_vec())
}

/// Fails with `storage` if the record is damaged or from a later version.
#[wasm_bindgen(js_name = describeDevice, unchecked_return_type = "PairedDevice")]
pub fn describe_device(record: &[u8]) -> Result<JsValue, JsValue> {
    to_js(&PairedDevice::from(&TrustRecord::from_bytes(record).map_err(throw)?))
}

#[wasm_bindgen(unchecked_return_type = "Whereabouts")]
pub fn whereabouts(record: &[u8], now: f64) -> Result<JsValue, JsValue> {
    let record = TrustRecord::from_bytes(record).map_err(throw)?;
    to_js(&Whereabouts::of(&record, false, time(now)))
}

/// Nothing, if that was the record's only pairing.
#[wasm_bindgen(js_name = withoutPairing)]
pub fn without_pairing(record: &[u8], fingerprint: &str) -> Result<Option<Vec<u8>>, JsValue> {
    let rest = TrustRecord::from_bytes(record).map_err(throw)?.without(fingerprint);
    Ok(rest.map(|rest| rest.to_bytes().to_vec()))
}

#[wasm_bindgen(js_name = findDevice)]
pub fn find_device(
    #[wasm_bindgen(unchecked_param_type = "Uint8Array[]")] records: JsValue,
    name: &str,
) -> Result<Vec<u8>, JsValue> {
    Ok(directory(records)?.find(name).map_err(throw)?.to_bytes().to_vec())
}

#[wasm_bindgen(js_name = admitDevice)]
pub fn admit_device(
    #[wasm_bindgen(unchecked_param_type = "Uint8Array[]")] records: JsValue,
    record: &[u8],
) -> Result<Vec<u8>, JsValue> {
    let record = TrustRecord::from_bytes(record).map_err(throw)?;
    Ok(directory(records)?.admit(record).map_err(throw)?.to_bytes().to_vec())
}

#[wasm_bindgen(js_name = editDevice)]
pub fn edit_device(
    #[wasm_bindgen(unchecked_param_type = "Uint8Array[]")] records: JsValue,
    name: &str,
    #[wasm_bindgen(unchecked_param_type = "DeviceEdit")] edit: JsValue,
) -> Result<Vec<u8>, JsValue> {
    Ok(directory(records)?.edit(name, from_js(edit)?).map_err(throw)?.to_bytes().to_vec())
}

fn directory(records: JsValue) -> Result<Directory, JsValue> {
    let records: Vec<StoredRecord> = from_js(records)?;
    Ok(Directory(records.into_iter().map(|record| *record.0).collect()))
}
