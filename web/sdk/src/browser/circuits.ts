import wasmUrl from "../../wasm/circuits_bg.wasm?url";
import type { CircuitHost } from "../circuits/module.ts";
import { SkyBridgeError } from "../errors.ts";
import { settle, transact } from "./indexed-db.ts";
import { fetchPart } from "./parts.ts";
import { dialRelay } from "./socket.ts";

const NO_FILES = "a page cannot read a file, so name the list as ADDRESS#PIN";
const STORE = "guards";
const DATABASE = { name: "skybridge-circuits", version: 1, stores: [STORE], holds: "guards" };

export const circuitHost: CircuitHost = {
  readModule: () => fetchPart(wasmUrl),
  dial: dialRelay,
  readFile: () => Promise.reject(new Error(NO_FILES)),
  async readGuards() {
    const stored = await transact(DATABASE, STORE, "readonly", (it) => settle(it.get(STORE)));
    return stored instanceof Uint8Array ? stored : undefined;
  },
  async writeGuards(bytes) {
    await transact(DATABASE, STORE, "readwrite", (it) => settle(it.put(bytes, STORE)));
  },
};

export async function preloadCircuits(): Promise<void> {
  await (await import("../circuits/module.ts")).loadCircuits(circuitHost);
}

/** Gives `via` back, or throws the reason why a page cannot use it. */
export async function checkVia(via: string): Promise<string> {
  const { loadCircuits, sourceOf } = await import("../circuits/module.ts");
  await loadCircuits(circuitHost);
  try {
    if (sourceOf(via).type === "socket") return via;
  } catch {
    // Its message offers a file too.
  }
  const message = "Give a hop’s address, then # and all 64 digits of the list’s pin.";
  throw new SkyBridgeError("usage", message);
}
