// This file lies beside the module, as its bundled form does in `dist`, so one address finds both.

import { readFile } from "node:fs/promises";
import init from "./room.js";

let loading: Promise<unknown> | undefined;

export function loadRules(): Promise<unknown> {
  loading ??= init({ module_or_path: readFile(new URL("room_bg.wasm", import.meta.url)) });
  return loading;
}
