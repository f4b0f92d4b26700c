use js_sys::{Map, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// All that one of the page's stores holds. Whatever is changed here, JavaScript writes back.
    #[wasm_bindgen(extends = Map, typescript_type = "Map<string, unknown>")]
    #[derive(Debug)]
    pub type Entries;
}

impl Entries {
    pub fn names(&self) -> Vec<String> {
        self.keys().into_iter().filter_map(|name| name.ok()?.as_string()).collect()
    }

    /// A value that is missing, or is not bytes, is empty.
    pub fn bytes(&self, name: &str) -> Uint8Array {
        self.get(&name.into()).dyn_into().unwrap_or_default()
    }

    pub fn put(&self, name: &str, bytes: &[u8]) {
        self.set(&name.into(), &Uint8Array::from(bytes));
    }
}
