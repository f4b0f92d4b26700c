//! For the command line: its settings file, its proxy and the local network.

use js_sys::{Object, Reflect};
use skybridge_bindings::convert::{from_js, throw, to_js};
use skybridge_endpoint::NearbySearch;
use skybridge_settings::{Key, Proxy, Settings};
use wasm_bindgen::prelude::*;

/// Every key, with its value if it has one.
#[wasm_bindgen(js_name = parseSettings, unchecked_return_type = "[string, string | undefined][]")]
pub fn parse_settings(file: &[u8]) -> Result<JsValue, JsValue> {
    let settings = Settings::parse(file).map_err(throw)?;
    to_js(&Key::ALL.map(|key| (key.name(), settings.get(key))))
}

#[wasm_bindgen(js_name = forCommandLine, unchecked_return_type = "Failure")]
pub fn for_command_line(
    #[wasm_bindgen(unchecked_param_type = "Failure")] failure: JsValue,
) -> Result<JsValue, JsValue> {
    to_js(&skybridge_settings::for_command_line(&from_js(failure)?))
}

/// Returns the value as it is to be used.
#[wasm_bindgen(js_name = checkSetting)]
pub fn check_setting(key: &str, value: &str) -> Result<String, JsValue> {
    key.parse().and_then(|key: Key| key.check(value)).map_err(throw)
}

#[wasm_bindgen(js_name = editSettings)]
pub fn edit_settings(file: &[u8], key: &str, value: Option<String>) -> Result<String, JsValue> {
    key.parse().and_then(|key| Settings::edit(file, key, value.as_deref())).map_err(throw)
}

#[wasm_bindgen(typescript_custom_section)]
const PROXY: &str = r#"
export interface ChosenProxy {
    variable: string;
    kind: "http" | "https" | "socks5";
    host: string;
    port: number;
    login: [user: string, password: string] | undefined;
}"#;

#[wasm_bindgen(js_name = chooseProxy, unchecked_return_type = "ChosenProxy | undefined")]
pub fn choose_proxy(
    is_tls: bool,
    host: &str,
    port: u16,
    environment: &Object,
) -> Result<JsValue, JsValue> {
    let variable = |name: &str| Reflect::get(environment, &name.into()).ok()?.as_string();
    to_js(&Proxy::choose((is_tls, host, port), variable).map_err(throw)?)
}

/// Throws if the local network must not be used.
#[wasm_bindgen(js_name = checkNearby)]
pub fn check_nearby(via: Option<String>) -> Result<(), JsValue> {
    skybridge_endpoint::check_nearby(via.as_deref()).map_err(throw)
}

#[wasm_bindgen(js_name = searchForCode, unchecked_return_type = "NearbySearch")]
pub fn search_for_code(number: u32) -> Result<JsValue, JsValue> {
    to_js(&NearbySearch::for_code(number))
}

#[wasm_bindgen(js_name = roomLabel)]
pub fn room_label(room: &str) -> String {
    skybridge_endpoint::room_label(room)
}
