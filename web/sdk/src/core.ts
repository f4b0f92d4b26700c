// The Rust core: its types, its plain functions, and how it is loaded.

import instantiate, * as core from "../wasm/core.js";
import { SkyBridgeError, toSkyBridgeError } from "./errors.ts";

export type * from "../wasm/core.js";
export type { Event as SecurityEvent } from "../wasm/core.js";
export {
  completeWord,
  ListenerState,
} from "../wasm/core.js";

// biome-ignore format: one section a line
const SIMD_PROBE = Uint8Array.of(
  0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, // header
  1, 5, 1, 0x60, 0, 1, 0x7b, // one type: () -> v128
  3, 2, 1, 0, // one function of that type
  10, 8, 1, 6, 0, 0x41, 0, 0xfd, 0x0f, 0x0b, // its body: i8x16.splat(0)
);

let isLoaded = false;

/** Must have finished once before anything else in the SDK is used. */
export async function loadCore(read: () => Promise<core.InitInput>): Promise<void> {
  if (typeof WebAssembly !== "object" || !WebAssembly.validate(SIMD_PROBE)) {
    throw new SkyBridgeError(
      "unsupported",
      "SkyBridge needs WebAssembly with SIMD, which this runtime lacks or has turned off. " +
        "Use a current Chrome, Edge, Firefox or Safari, or Node 20 or later.",
    );
  }
  if (isLoaded) return;
  const source = await read();
  // The general loader asks whether it was given a `Response`, which makes Node load all of fetch.
  if (ArrayBuffer.isView(source)) core.initSync({ module: source });
  else await instantiate({ module_or_path: source });
  isLoaded = true;
}

/** Wraps a function of the core so that it throws a `SkyBridgeError`, not a bare `Failure`. */
export function checked<Args extends unknown[], Result>(call: (...args: Args) => Result) {
  return (...args: Args): Result => {
    try {
      return call(...args);
    } catch (thrown) {
      throw toSkyBridgeError(thrown);
    }
  };
}

export const continuesTransfer = checked(core.continuesTransfer);
export const parseInvitation = checked(core.parseInvitation);
export const parseRelay = checked(core.parseRelay);
export const checkText = checked(core.checkText);
export const listProviders = checked(core.listProviders);
export const listSuites = checked(core.listSuites);

export const createEndpoint = checked(
  (
    config: core.EndpointConfig & { provider?: string },
    wake: () => void,
    platform?: core.PlatformProvider,
  ) => {
    const seed = crypto.getRandomValues(new Uint8Array(32));
    return new core.Endpoint(config, seed, wake, config.provider, platform);
  },
);
