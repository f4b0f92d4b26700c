// One caller of a hop, from its WebSocket to its circuit's end.

import { randomFillSync } from "node:crypto";
import WebSocket, { type ClientOptions } from "ws";
import { Driver } from "../../../web/sdk/src/circuits/driver.ts";
import type { Passage, PassageOutput, Side } from "../../../web/sdk/src/circuits/module.ts";
import { noteBulkBytes } from "../platform/garbage.ts";
import { type RouteOptions, routeTo, socketOptions } from "../platform/route.ts";
import { openSocket } from "../platform/socket.ts";

const FLUSH_TIMEOUT_MS = 5000;

export function servePassage(passage: Passage, near: WebSocket, path: string, route: RouteOptions) {
  const sockets: Partial<Record<Side, WebSocket>> = { near };
  const driver = new Driver(passage, obey);
  let hasEnded = false;

  const closed = (side: Side) => driver.feed((it, now) => it.closed(now, side));
  function receive(side: Side, data: Uint8Array | string): void {
    noteBulkBytes(data.length);
    driver.feed((it, now) => it.receive(now, side, data));
  }

  function obey(output: PassageOutput): void {
    if (output.type === "dial") {
      dial(output.url).catch(() => closed("far"));
    } else if (output.type === "send") {
      const { side, message } = output;
      sockets[side]?.send(message, () => driver.feed((it) => it.written(side)));
    } else {
      hasEnded = true;
      // The caller's place is held for as long as its sockets are.
      void Promise.all(Object.values(sockets).map(close)).then(() => driver.free());
    }
  }

  async function dial(address: string): Promise<void> {
    const url = new URL(address);
    const way = routeTo(url, { ...route, isAnonymous: true });
    const options = (await socketOptions(url, way)) as ClientOptions;
    if (hasEnded) return;
    // A stranger chooses what a hop sends, so that is really masked.
    const generateMask = randomFillSync;
    sockets.far = openSocket(url, { ...options, autoPong: false, generateMask }, way, {
      opened: () => driver.feed((it, now) => it.farOpened(now)),
      closed: () => closed("far"),
      message: (bytes) => receive("far", bytes),
      text: (text) => receive("far", text),
      signal() {},
    });
  }

  near.on("message", (data: Buffer, isBinary) => receive("near", isBinary ? data : `${data}`));
  near.on("close", () => closed("near"));
  // It closes next.
  near.on("error", () => {});
  driver.feed((it, now) => it.requested(now, path));
}

async function close(socket: WebSocket): Promise<void> {
  if (socket.readyState === WebSocket.CLOSED) return;
  const cut = setTimeout(() => socket.terminate(), FLUSH_TIMEOUT_MS);
  await new Promise((closed) => socket.once("close", closed).close());
  clearTimeout(cut);
}
