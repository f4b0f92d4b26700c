// The WASM module that holds the command line and the SDK's calls: crates/bindings/node.

import { existsSync, readFileSync } from "node:fs";
import { messageOf, SkyBridgeError, toSkyBridgeError } from "../../web/sdk/platform.ts";
import { initSync, type Task } from "../wasm/node.js";

export * from "../wasm/node.js";

/** A module lies beside the bundle. From source, it is where the build left it. */
export function readModule(name: string) {
  const places = ["", "../wasm/", "../../web/sdk/wasm/"].map(
    (folder) => new URL(folder + name, import.meta.url),
  );
  return readFileSync(places.find(existsSync) ?? (places[0] as URL));
}

let isLoaded = false;

/** Must have been called before anything else here is used. */
export function loadModule(): void {
  try {
    if (!isLoaded) initSync({ module: readModule("node_bg.wasm") });
    isLoaded = true;
  } catch (cause) {
    const message =
      `SkyBridge needs WebAssembly with SIMD, and its module did not load (${messageOf(cause)}). ` +
      "Use Node 20 or later with no --jitless, or reinstall.";
    throw new SkyBridgeError("unsupported", message, { cause });
  }
}

/** Polls a task to its end. */
export function finish<Result>(task: Task, onPanic = () => {}): Promise<Result> {
  return new Promise((resolve, reject) => {
    let isDue = false;
    let hasEnded = false;
    function wake(): void {
      if (!isDue) void Promise.resolve().then(poll);
      isDue = true;
    }
    function poll(): void {
      if (hasEnded) return;
      isDue = false;
      try {
        const result = task.poll(wake);
        if (!result) return;
        resolve(result[0] as Result);
      } catch (thrown) {
        reject(toSkyBridgeError(thrown));
        // After a panic, the task cannot be entered again, even to be freed.
        hasEnded = thrown instanceof Error;
      }
      if (hasEnded) onPanic();
      else task.free();
      hasEnded = true;
    }
    wake();
  });
}
