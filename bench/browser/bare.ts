// The ceiling for a browser: a page that does only WebSocket, AES and a file.

import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type WebSocket, WebSocketServer } from "ws";
import { forkEnd } from "../transfer/bare-channel.ts";
import { bareWorker } from "./bare-worker.mjs";
import { pump } from "./pump.mjs";
import type { Tab } from "./tab.ts";

export type Direction = "to Chromium" | "from Chromium";

const BLOCK = 256 * 1024;
const WORKER = `onmessage = ({ data }) => (${bareWorker})(${pump}, data).then(postMessage)`;

/** Gives the seconds. A third process only forwards, as the relay is one too. */
export async function bareSocket(tab: Tab, direction: Direction, file: string): Promise<number> {
  const server = createServer(({ url }, response) => {
    response.setHeader("Content-Type", url === "/" ? "text/html" : "text/javascript");
    response.end(url === "/" ? "<input type=file>" : WORKER);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const seated: WebSocket[] = [];
  new WebSocketServer({ server }).on("connection", (socket) => {
    const seat = seated.push(socket) - 1;
    socket.on("message", (data) => seated[1 - seat]?.send(data));
    if (seat === 1) for (const each of seated) each.send("start");
  });

  const sends = direction === "from Chromium";
  const job = { url: `ws://${host}`, block: BLOCK, bytes: statSync(file).size };
  const script = new URL("socket-end.mjs", import.meta.url);
  const node = forkEnd(script, !sends, job.bytes, job.url, String(BLOCK));
  try {
    await tab.goto(`http://${host}/`);
    if (sends) await (await tab.$("input"))?.uploadFile(file);
    return await tab.evaluate((job) => {
      const worker = new Worker("worker.js");
      worker.postMessage({ ...job, source: document.querySelector("input")?.files?.[0] });
      return new Promise<number>((resolve) => {
        worker.onmessage = ({ data }) => resolve(data);
      });
    }, job);
  } finally {
    node.kill();
    for (const socket of seated) socket.terminate();
    server.close().closeAllConnections();
  }
}
