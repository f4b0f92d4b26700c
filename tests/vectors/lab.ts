import { readFileSync } from "node:fs";
import instantiate, * as lab from "../../target/modules/lab/module.js";

export const labBytes = readFileSync(
  new URL("../../target/modules/lab/module_bg.wasm", import.meta.url),
);

/** Starts `crates/testing/lab`, built as WASM with the flags of the shipped module. Once for each file. */
export async function startLab(bytes: Uint8Array = labBytes) {
  const exports = await instantiate({ module_or_path: bytes });
  return { lab, exports };
}
