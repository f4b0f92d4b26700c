//! The audit log, over files that JavaScript holds.

use js_sys::Date;
use skybridge_audit::{AuditFilter, Checkpoint, Files, Log};
use skybridge_base::Result;
use skybridge_bindings::convert::{from_js, throw, time, to_js};
use skybridge_policy::Event;
use wasm_bindgen::prelude::*;

use crate::entries::Entries;

impl Files for Entries {
    fn list(&self) -> Result<Vec<String>> {
        Ok(self.names())
    }

    fn read_end(&self, name: &str, max_len: usize) -> Result<Vec<u8>> {
        let file = self.bytes(name);
        Ok(file.subarray(file.length().saturating_sub(max_len as u32), file.length()).to_vec())
    }

    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<usize> {
        let file = [&self.bytes(name).to_vec(), bytes].concat();
        self.put(name, &file);
        Ok(file.len())
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        self.set(&to.into(), &self.bytes(from));
        self.remove(from)
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        self.delete(&name.into());
        Ok(())
    }
}

/// Returns the new head, unless the log is empty.
#[wasm_bindgen(js_name = appendAudit)]
pub fn append_audit(
    files: Entries,
    now: f64,
    #[wasm_bindgen(unchecked_param_type = "Event[]")] events: JsValue,
) -> Result<Option<String>, JsValue> {
    let events: Vec<Event> = from_js(events)?;
    let head = Log(files).append(time(now), &events).map_err(throw)?;
    Ok((head.seq > 0).then(|| head.into()))
}

#[wasm_bindgen(js_name = auditHolds)]
pub fn audit_holds(files: Entries, head: &str) -> Result<bool, JsValue> {
    head.parse().and_then(|head| Log(files).holds(head)).map_err(throw)
}

#[wasm_bindgen(js_name = keepCheckpoint)]
pub fn keep_checkpoint(files: Entries, json: &str) -> Result<(), JsValue> {
    let checkpoint = Checkpoint::from_json(json.as_bytes());
    checkpoint.map_or(Ok(()), |checkpoint| Log(files).keep(&checkpoint).map_err(throw))
}

#[wasm_bindgen(js_name = verifyAudit, unchecked_return_type = "[isIntact: boolean, verdict: string[]]")]
pub fn verify_audit(
    files: Entries,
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
    files: Entries,
    #[wasm_bindgen(unchecked_param_type = "AuditFilter")] filter: JsValue,
) -> Result<JsValue, JsValue> {
    to_js(&Log(files).entries(&from_js::<AuditFilter>(filter)?).map_err(throw)?)
}

#[wasm_bindgen(js_name = exportAudit)]
pub fn export_audit(
    files: Entries,
    #[wasm_bindgen(unchecked_param_type = "AuditFilter")] filter: JsValue,
    #[wasm_bindgen(unchecked_param_type = "AuditFormat")] format: JsValue,
) -> Result<String, JsValue> {
    Log(files).export(&from_js(filter)?, from_js(format)?).map_err(throw)
}
