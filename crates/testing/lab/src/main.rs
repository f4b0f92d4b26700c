// The WASM module is a program too: a library that is also an rlib would be built without LTO.

#[cfg(target_family = "wasm")]
mod bindings;

#[cfg(target_family = "wasm")]
fn main() {
    // So that a failed assertion reaches the test with its message.
    std::panic::set_hook(Box::new(|info| wasm_bindgen::throw_str(&info.to_string())));
}

#[cfg(not(target_family = "wasm"))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    skybridge_lab::console::serve()
}
