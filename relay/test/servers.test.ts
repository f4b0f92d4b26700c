// What only a relay with a port of its own must do.

import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { startRelay } from "../src/node/index.ts";
import { Client, expectForwarding, pair, useRelay } from "./client.ts";
import { NATIVE_COMMAND, SERVERS, startCommand } from "./runtimes.ts";

const HEALTH = "GET /health HTTP/1.1\r\nHost: relay\r\n";

/** The status of each response, up to the connection's end. */
async function statuses({ port }: { port: number }, requests: string) {
  const socket = connect(port, "127.0.0.1");
  socket.write(requests);
  return [...(await text(socket)).matchAll(/^HTTP\/1.1 (\d+)/gm)].map((it) => Number(it[1]));
}

describe.each(SERVERS)("the server on $name", ({ start }) => {
  const relay = useRelay(() => start());

  test("delivers what is queued before it closes", async () => {
    const relay = await start();
    const { a, b } = await pair(relay);
    b.socket.pause();
    for (let index = 0; index < 16; index++) a.socket.send(Buffer.alloc(256 * 1024));
    a.socket.send("ping");
    await a.next();
    const closing = relay.close();
    await a.closed;
    b.socket.resume();
    await b.take(16 * 256 * 1024);
    await closing;
    await expect(fetch(`${relay.url}/health`)).rejects.toThrow();
  });

  test("closes without waiting for a client that has stalled", async () => {
    const relay = await start();
    const { a, b } = await pair(relay);
    b.socket.pause();
    await relay.close();
    expect(await a.closed).toContain(1001);
  });

  test("reports its rooms, sockets and memory", async () => {
    await pair(relay);
    const metrics = await (await fetch(`${relay.url}/metrics`)).text();
    expect(metrics).toMatch(/_rooms 1\n.*\n.*_sockets 2\n.*\n.*_resident_memory_bytes \d{7,}\n/);
  });

  test("declines compression, since ciphertext has no use for it", async () => {
    const client = new Client(relay, "new", { compress: true });
    await client.welcomed();
    expect(client.socket.extensions).toBe("");
  });

  test.each([
    ["two requests at once", `${HEALTH}\r\n${HEALTH}Connection: close\r\n\r\n`, [200, 200]],
    ["a head of 15 KiB", `${HEALTH}Connection: close\r\nA: ${"a".repeat(15_360)}\r\n\r\n`, [200]],
    ["a head of 16 KiB", `${HEALTH}A: ${"a".repeat(16_384)}\r\n\r\n`, [431]],
    ["what is not HTTP", "\x16\x03\x01 hello\r\n\r\n", [400]],
    ["an upgrade with no key", `${HEALTH}Connection: upgrade\r\nUpgrade: websocket\r\n\r\n`, [400]],
  ])("answers %s", async (_, requests, expected) => {
    expect(await statuses(relay, requests)).toEqual(expected);
  });
});

test("the native server ends a request that is never finished, and keeps an idle seat", async () => {
  const relay = await startCommand(NATIVE_COMMAND);
  onTestFinished(relay.close);
  const { a, b } = await pair(relay);
  const slow = connect(relay.port, "127.0.0.1").on("error", () => {});
  slow.write(`${HEALTH}A: `);
  const drip = setInterval(() => slow.write("a"), 500);
  await once(slow.resume(), "close").catch(() => {});
  clearInterval(drip);
  await expectForwarding(a, b);
});

test("an embedded relay says so, and tries the number that it is given", async () => {
  const relay = await startRelay({ embedded: true });
  onTestFinished(relay.close);
  relay.preferNumber(418);
  expect(await new Client(relay, "new").welcomed()).toMatchObject({ embedded: true, room: "418" });
});

test("a port that is taken is an error, as is a bad setting", async () => {
  const relay = await startRelay();
  onTestFinished(relay.close);
  const { port } = relay;
  await expect(startRelay({ port })).rejects.toMatchObject({ code: "EADDRINUSE" });
  await expect(startCommand(NATIVE_COMMAND, {}, ["--port", `${port}`])).rejects.toThrow(`${port}`);
  await expect(startRelay({ settings: { accessToken: "" } })).rejects.toThrow("--access-token");
});
