import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { CircuitHost } from "../../../web/sdk/src/circuits/module.ts";
import { reason } from "../files/errors.ts";
import { homeFolder } from "../home/folder.ts";
import { withLock } from "../home/lock.ts";
import { noteBulkBytes } from "./garbage.ts";
import { readModule } from "./modules.ts";
import type { RouteOptions } from "./route.ts";
import { dialRelay } from "./socket.ts";

/** Far above the longest list, so that the core is the one to refuse it. */
const LONGEST_FILE = 4 << 20;
const GUARDS_FILE = "guards.sbgd";

export function circuitHost(route: RouteOptions & { home?: string | undefined }): CircuitHost {
  return {
    readModule: () => readModule("circuits_bg.wasm"),
    dial(url, listener) {
      const message = (cells: Uint8Array) => {
        noteBulkBytes(cells.length);
        listener.message(cells);
      };
      return dialRelay(url, { ...listener, message }, { ...route, isAnonymous: true });
    },
    readFile: (path) =>
      readSmallFile(path).catch((thrown) => Promise.reject(new Error(reason(thrown)))),
    readGuards: async () => readSmallFile(join(homeFolder(route), GUARDS_FILE)),
    async writeGuards(bytes) {
      const home = homeFolder(route);
      await withLock(home, (lock) => lock.replace(join(home, GUARDS_FILE), bytes));
    },
  };
}

export async function readSmallFile(path: string): Promise<Buffer> {
  const stats = await stat(path);
  if (!stats.isFile()) throw new Error("it is not a file");
  if (stats.size > LONGEST_FILE) throw new Error("it is too long");
  return readFile(path);
}

/** The module's exports, once they can be used. */
export async function loadNodeCircuits() {
  const circuits = await import("../../../web/sdk/src/circuits/module.ts");
  await circuits.loadCircuits(circuitHost({}));
  return circuits;
}
