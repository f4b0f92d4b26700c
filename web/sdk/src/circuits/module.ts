// The WASM module for circuits. Only a dynamic import leads here, so others never pay for it.

import instantiate, { type InitInput, type Source } from "../../wasm/circuits.js";
import type { Link, LinkListener } from "../platform.ts";

export type * from "../../wasm/circuits.js";
export { Client, sourceOf } from "../../wasm/circuits.js";

/** What differs between a browser and Node. */
export interface CircuitHost {
  readModule(): Promise<InitInput>;
  dial(url: string, listener: LinkListener): Link;
  /** Rejects with the reason, in words that can follow a colon. */
  readFile(path: string): Promise<Uint8Array>;
  /** What `Client.guards` last gave, in any process or tab. Both may reject. */
  readGuards(): Promise<Uint8Array | undefined>;
  writeGuards(bytes: Uint8Array): Promise<void>;
}

const FETCH_TIMEOUT_MS = 10_000;

let loading: Promise<unknown> | undefined;

export async function loadCircuits(host: CircuitHost): Promise<void> {
  loading ??= host.readModule().then((module_or_path) => instantiate({ module_or_path }));
  await loading.catch((thrown) => {
    loading = undefined;
    throw thrown;
  });
}

export function entropy(): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(32));
}

export function now(): number {
  return performance.timeOrigin + performance.now();
}

/** Gives a list of hops or, as text, the reason why there is none. */
export function fetchList(host: CircuitHost, source: Source): Promise<Uint8Array | string> {
  const fetching = source.type === "file" ? host.readFile(source.path) : firstMessage(host, source);
  return fetching.catch((thrown: Error) => thrown.message);
}

function firstMessage(host: CircuitHost, { url }: { url: string }): Promise<Uint8Array | string> {
  return new Promise((resolve) => {
    const settle = (outcome: Uint8Array | string) => {
      clearTimeout(timer);
      resolve(outcome);
      void link.close();
    };
    const text = (list: string) => settle(new TextEncoder().encode(list));
    const link = host.dial(url, {
      opened() {},
      signal() {},
      closed: settle,
      message: settle,
      text,
    });
    const timer = setTimeout(settle, FETCH_TIMEOUT_MS, "no answer in 10 s");
  });
}
