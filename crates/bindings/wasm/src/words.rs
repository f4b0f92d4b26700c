//! What a host needs to read from its user and write to them.

use serde::Serialize;
use skybridge_base::{FailureCode, text};
use skybridge_bindings::convert::{from_js, throw, to_js};
use skybridge_endpoint::{Invitation, RelayAddress};
use skybridge_handshake::Code;
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
struct ParsedInvitation {
    number: u32,
    relay: Option<String>,
    pairs: bool,
}

/// Checks a typed code or a pasted link without spending it. `pairs` marks a pairing link.
#[wasm_bindgen(
    js_name = parseInvitation,
    unchecked_return_type = "{ number: number; relay: string | undefined; pairs: boolean }"
)]
pub fn parse_invitation(text: &str) -> Result<JsValue, JsValue> {
    let Invitation { code, relay } = Invitation::parse(text).map_err(throw)?;
    let relay = relay.as_ref().map(RelayAddress::with_access);
    to_js(&ParsedInvitation { number: code.number(), relay, pairs: code.is_for_pairing() })
}

/// Checks a relay's address, and returns it in its usual form.
#[wasm_bindgen(js_name = parseRelay)]
pub fn parse_relay(address: &str) -> Result<String, JsValue> {
    RelayAddress::parse(address).map(|relay| relay.with_access()).map_err(throw)
}

/// Refuses a text that is too long to send, so that it can stay where it was typed.
#[wasm_bindgen(js_name = checkText)]
pub fn check_text(text: &str) -> Result<(), JsValue> {
    skybridge_transfer::limits::check_text(text).map_err(throw)
}

/// Bytes a second, from such as `1.5MB/s`. What it throws is a sentence of advice.
#[wasm_bindgen(js_name = parseRate)]
pub fn parse_rate(text: &str) -> Result<f64, JsValue> {
    Ok(skybridge_transfer::parse_rate(text)? as f64)
}

/// Whether an offer carries on an earlier one of the same names.
#[wasm_bindgen(js_name = continuesTransfer)]
pub fn continues_transfer(
    #[wasm_bindgen(unchecked_param_type = "Provenance")] offered: JsValue,
    #[wasm_bindgen(unchecked_param_type = "Provenance")] earlier: JsValue,
) -> Result<bool, JsValue> {
    let offered: skybridge_transfer::Provenance = from_js(offered)?;
    Ok(from_js(earlier).is_ok_and(|earlier| offered.continues(&earlier)))
}

/// The code words that begin with `prefix`.
#[wasm_bindgen(js_name = completeWord)]
pub fn complete_word(prefix: &str) -> Vec<String> {
    Code::complete(prefix).into_iter().map(String::from).collect()
}

#[wasm_bindgen(js_name = exitStatus)]
pub fn exit_status(
    #[wasm_bindgen(unchecked_param_type = "FailureCode")] code: JsValue,
) -> Result<u8, JsValue> {
    from_js(code).map(FailureCode::exit_status)
}

/// Spells out whatever could move a terminal's cursor or reorder a line.
#[wasm_bindgen]
pub fn inert(text: &str) -> String {
    text::inert(text)
}

/// Like `inert`, but line ends and tabs stay.
#[wasm_bindgen(js_name = inertLines)]
pub fn inert_lines(text: &str) -> String {
    text::inert_lines(text)
}
