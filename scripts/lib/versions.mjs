// The versions that set-up installs.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./programs.mjs";

export const RUST = "1.94.0";
export const NODE = "24.16.0";
export const CLANG = "21.1.8";
export const BINARYEN = "121";
export const CARGO_FUZZ = "0.13.2";
export const CARGO_DENY = "0.19.0";
export const ACTIONLINT = "1.7.12";

/** The tool must be of exactly the crate's version. */
export const WASM_BINDGEN =
  /^wasm-bindgen = "=(.+)"/m.exec(readFileSync(join(root, "Cargo.toml"), "utf8"))?.[1] ?? "";

/** What one conda-forge environment provides. */
export const TOOLCHAIN = {
  name: `toolchain-${RUST}`,
  packages: [`rust=${RUST}`, `rust-std-wasm32-unknown-unknown=${RUST}`, `nodejs=${NODE}`],
};
