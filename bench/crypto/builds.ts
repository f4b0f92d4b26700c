// What the cryptography suites build and install.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildLab } from "../../scripts/lib/modules.mjs";
import { installFromNpm } from "../../scripts/lib/node-tools.mjs";
import { RUST_INPUTS } from "../../scripts/lib/parts.mjs";
import { executableName, root, run } from "../../scripts/lib/programs.mjs";
import { fingerprint, refresh } from "../../scripts/lib/stamps.mjs";
import type { Options } from "../lib/suite.ts";

export const MODULES = join(root, "target/modules");

/** Gives the `node_modules` folder that holds them. */
export async function installLibraries(): Promise<string> {
  const packages = ["@noble/post-quantum@0.8.0", "@oqs/liboqs-js@0.15.1"];
  return join(await installFromNpm("noble-0.8.0-liboqs-0.15.1", packages), "node_modules");
}

const VARIANTS = {
  rivals: { features: "rivals" },
  "without-simd": { simd: false },
};

export async function buildVariant(name: keyof typeof VARIANTS, { quick }: Options) {
  const stamp = `${fingerprint(RUST_INPUTS)} ${quick}`;
  const build = () => buildLab(name, { quick, ...VARIANTS[name] }).then(() => stamp);
  await refresh(`lab-${name}`, (oldStamp) => oldStamp === stamp, build);
}

export function buildNativeLab({ quick }: Options): Promise<void> {
  const source = ["--package", "skybridge-lab", "--features", "rivals"];
  return run("cargo", ["build", ...source, ...(quick ? [] : ["--release"])]);
}

/** All that a comparison across Node, Chromium and native code needs. */
export async function prepareRuntimes(options: Options): Promise<void> {
  await installLibraries();
  await buildVariant("rivals", options);
  await buildNativeLab(options);
}

export function nativeLab({ quick }: Options): string {
  return join(root, "target", quick ? "debug" : "release", executableName("skybridge-lab"));
}

/** What the suites call of `crates/testing/lab/src/bindings.rs`. */
interface Lab {
  comparedOperations(): string[];
  inputsPerBatch(): number;
  transcript(library: string, operation: string, first: number, end: number): string;
  handshakeBytes(provider: string): number;
  Workload: new (subject: string, operation: string) => { run(count: number): void };
  probeNames(): string[];
  Probe: new (name: string, secret: Uint8Array) => { run(): void; free(): void };
}

export async function loadLab(): Promise<Lab> {
  const module = await import(pathToFileURL(join(MODULES, "rivals/module.js")).href);
  await module.default({ module_or_path: readFileSync(join(MODULES, "rivals/module_bg.wasm")) });
  return module;
}
