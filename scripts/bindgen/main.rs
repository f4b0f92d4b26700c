//! Does what `wasm-bindgen MODULE --target web --out-dir FOLDER --out-name NAME` does.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder, name] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("Usage: skybridge-bindgen MODULE FOLDER NAME".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.web(true)?.typescript(true).omit_default_module_path(false);
    Ok(bindgen.input_path(module).out_name(name).generate(folder)?)
}
