//! The audit log, over files that JavaScript holds, and the queues of those who follow its events.

use js_sys::{Date, Uint8Array};
use skybridge_audit::{AuditFilter, Checkpoint, Files, Log};
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_bindings::convert::{from_js, throw, time, to_js};
use skybridge_endpoint::DeviceEdit;
use skybridge_policy::{Event, TrustRecord};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const FILES: &str = r#"
/** A flat folder. Each method may throw a `Failure`. */
export interface AuditFiles {
    list(): string[];
    /** The last `maxLength` bytes. A file that does not exist is empty. */
    readEnd(name: string, maxLength: number): Uint8Array;
    /** Makes the file if need be, and returns its new length. */
    append(name: string, bytes: Uint8Array): number;
    rename(from: string, to: string): void;
    /** A file that does not exist is no error. */
    remove(name: string): void;
}"#;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "AuditFiles")]
    #[derive(Debug)]
    pub type JsFiles;

    #[wasm_bindgen(method, catch, js_name = list)]
    fn js_list(this: &JsFiles) -> Result<Vec<String>, JsValue>;
    #[wasm_bindgen(method, catch, js_name = readEnd)]
    fn js_read_end(this: &JsFiles, name: &str, max_len: usize) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch, js_name = append)]
    fn js_append(this: &JsFiles, name: &str, bytes: Uint8Array) -> Result<usize, JsValue>;
    #[wasm_bindgen(method, catch, js_name = rename)]
    fn js_rename(this: &JsFiles, from: &str, to: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = remove)]
    fn js_remove(this: &JsFiles, name: &str) -> Result<(), JsValue>;
}

impl Files for JsFiles {
    fn list(&self) -> Result<Vec<String>> {
        self.js_list().map_err(caught)
    }

    fn read_end(&self, name: &str, max_len: usize) -> Result<Vec<u8>> {
        self.js_read_end(name, max_len).map_err(caught)
    }

    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<usize> {
        self.js_append(name, bytes.into()).map_err(caught)
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        self.js_rename(from, to).map_err(caught)
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        self.js_remove(name).map_err(caught)
    }
}

fn caught(thrown: JsValue) -> Failure {
    from_js(thrown)
        .unwrap_or_else(|_| Failure::new(FailureCode::Storage, "The audit log cannot be used."))
}

/// Returns the new head, unless the log is empty.
#[wasm_bindgen(js_name = appendAudit)]
pub fn append_audit(
    files: JsFiles,
    now: f64,
    #[wasm_bindgen(unchecked_param_type = "Event[]")] events: JsValue,
) -> Result<Option<String>, JsValue> {
    let events: Vec<Event> = from_js(events)?;
    let head = Log(files).append(time(now), &events).map_err(throw)?;
    Ok((head.seq > 0).then(|| head.into()))
}

#[wasm_bindgen(js_name = auditHolds)]
pub fn audit_holds(files: JsFiles, head: &str) -> Result<bool, JsValue> {
    head.parse().and_then(|head| Log(files).holds(head)).map_err(throw)
}

#[wasm_bindgen(js_name = keepCheckpoint)]
pub fn keep_checkpoint(files: JsFiles, json: &str) -> Result<(), JsValue> {
    let checkpoint = Checkpoint::from_json(json.as_bytes());
    checkpoint.map_or(Ok(()), |checkpoint| Log(files).keep(&checkpoint).map_err(throw))
}

#[wasm_bindgen(js_name = verifyAudit, unchecked_return_type = "[isIntact: boolean, verdict: string[]]")]
pub fn verify_audit(
    files: JsFiles,
    #[wasm_bindgen(unchecked_param_type = "[id: string, name: string][]")] paired: JsValue,
) -> Result<JsValue, JsValue> {
    let paired: Vec<(String, String)> = from_js(paired)?;
    let verdict = Log(files).verify(&[]).map_err(throw)?;
    let (id, time) = verdict.witnessed.as_ref().map(|it| (&it.device_id, it.time.0 as f64)).unzip();
    let signer = paired.iter().find(|(known, _)| Some(known) == id).map(|(_, name)| name.as_str());
    let signed_on = Date::new(&time.into()).to_locale_string("default", &JsValue::UNDEFINED);
    to_js(&(verdict.tampering.is_none(), verdict.explain(signer, &String::from(signed_on))))
}

#[wasm_bindgen(js_name = readAudit, unchecked_return_type = "AuditEntry[]")]
pub fn read_audit(
    files: JsFiles,
    #[wasm_bindgen(unchecked_param_type = "AuditFilter")] filter: JsValue,
) -> Result<JsValue, JsValue> {
    to_js(&Log(files).entries(&from_js::<AuditFilter>(filter)?).map_err(throw)?)
}

#[wasm_bindgen(js_name = exportAudit)]
pub fn export_audit(
    files: JsFiles,
    #[wasm_bindgen(unchecked_param_type = "AuditFilter")] filter: JsValue,
    #[wasm_bindgen(unchecked_param_type = "AuditFormat")] format: JsValue,
) -> Result<String, JsValue> {
    Log(files).export(&from_js(filter)?, from_js(format)?).map_err(throw)
}

/// The event for a user's change to a device, if any. No `edit` means that it was revoked.
#[wasm_bindgen(js_name = changeEvent, unchecked_return_type = "Event | undefined")]
pub fn change_event(
    now: f64,
    record: &[u8],
    #[wasm_bindgen(unchecked_param_type = "DeviceEdit | undefined")] edit: JsValue,
) -> Result<JsValue, JsValue> {
    let record = TrustRecord::from_bytes(record).map_err(throw)?;
    let edit: Option<DeviceEdit> = from_js(edit)?;
    to_js(&skybridge_endpoint::change_event(time(now), &record, edit.as_ref()))
}

#[wasm_bindgen]
#[derive(Debug, Default)]
pub struct Subscribers(skybridge_policy::Subscribers);

#[wasm_bindgen]
#[derive(Debug)]
pub struct Subscription(skybridge_policy::Subscription);

#[wasm_bindgen]
impl Subscribers {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn subscribe(&mut self, capacity: usize) -> Subscription {
        Subscription(self.0.subscribe(capacity))
    }

    pub fn publish(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Event")] event: JsValue,
    ) -> Result<(), JsValue> {
        self.0.publish(&from_js(event)?);
        Ok(())
    }
}

#[wasm_bindgen]
impl Subscription {
    #[wasm_bindgen(unchecked_return_type = "Event | undefined")]
    pub fn next(&self, now: f64) -> Result<JsValue, JsValue> {
        to_js(&self.0.next(time(now)))
    }
}
