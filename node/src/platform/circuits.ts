import { readFile, stat } from "node:fs/promises";
import type { CircuitHost } from "../../../web/sdk/platform.ts";
import { reason } from "../files/errors.ts";
import { readModule } from "../module.ts";
import { noteBulkBytes } from "./garbage.ts";
import type { RouteOptions } from "./route.ts";
import { dialRelay } from "./socket.ts";

/** Far above the longest list, so that the core is the one to refuse it. */
const LONGEST_FILE = 4 << 20;

/** Reads the guards in the home or, given new ones, stores those. */
export type Guards = (guards?: Uint8Array) => Promise<Uint8Array | undefined>;

export function circuitHost(route: RouteOptions, guards: Guards): CircuitHost {
  return {
    readModule: async () => readModule("circuits_bg.wasm"),
    dial(url, listener) {
      const message = (cells: Uint8Array) => {
        noteBulkBytes(cells.length);
        listener.message(cells);
      };
      return dialRelay(url, { ...listener, message }, { ...route, isAnonymous: true });
    },
    readFile: (path) =>
      readSmallFile(path).catch((thrown) => Promise.reject(new Error(reason(thrown)))),
    readGuards: () => guards(),
    writeGuards: async (bytes) => void (await guards(bytes)),
  };
}

async function readSmallFile(path: string): Promise<Buffer> {
  const stats = await stat(path);
  if (!stats.isFile()) throw new Error("it is not a file");
  if (stats.size > LONGEST_FILE) throw new Error("it is too long");
  return readFile(path);
}
