// Node's end of the bare WebSocket. It only repeats one sealed block, or drops what it is given.

import { createCipheriv } from "node:crypto";
import { WebSocket } from "ws";
import { pump } from "./pump.mjs";

const [role, bytes, url = "", block] = process.argv.slice(2);
const sealer = createCipheriv("aes-256-gcm", Buffer.alloc(32), Buffer.alloc(12));
const zeros = Buffer.alloc(Number(block));
const sealed = Buffer.concat([sealer.update(zeros), sealer.final(), sealer.getAuthTag()]);
const socket = /** @type {Parameters<typeof pump>[0]} */ (
  /** @type {unknown} */ (new WebSocket(url))
);
const work = { produce: async () => sealed, consume: async () => {}, finish() {} };
await pump(socket, role === "send", Number(bytes) / zeros.length, work);
