// The relay's limits, at their value and one beyond. `relay` is the shipped command, with a small heap.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, test, vi } from "vitest";
import { newAccount, takeLease } from "../src/clients.ts";
import { isDirectory } from "../src/directory.ts";
import { IceSource } from "../src/ice.ts";
import { Room } from "../src/room.ts";
import { parseSettings } from "../src/settings.ts";
import { Client, expectForwarding, hex, pair, useRelay } from "./client.ts";

const KiB = 1024;
const HEAP_MIB = 64;

const relay = useRelay(async () => {
  const cli = join(import.meta.dirname, "../../node/bin/skybridge.js");
  const args = [`--max-old-space-size=${HEAP_MIB}`, cli, "--json", "relay", "--port", "0"];
  const child = spawn(process.env.SKYBRIDGE_TEST_NODE ?? process.execPath, args, {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [line] = await once(createInterface(child.stdout), "line");
  return { url: JSON.parse(line).url, close: async () => void child.kill() };
});

test("a binary message", async () => {
  const { a, b } = await pair(relay);
  a.socket.send(Buffer.alloc(257 * KiB));
  expect(await b.next()).toHaveLength(257 * KiB);
  a.socket.send(Buffer.alloc(257 * KiB + 1));
  await a.refused("tooLarge");
});

test("a text message", async () => {
  const { a, b } = await pair(relay);
  a.socket.send("{}".padEnd(KiB));
  await expectForwarding(a, b);
  a.socket.send("{}".padEnd(KiB + 1));
  await a.refused("tooLarge");
});

test("bytes that are not acknowledged", async () => {
  const { a, b } = await pair(relay);
  for (let index = 0; index < 32; index++) a.socket.send(Buffer.alloc(256 * KiB));
  for (let received = 0; received < 8 * KiB * KiB; ) {
    const message = await b.next();
    if (Buffer.isBuffer(message)) received += message.length;
    else expect(message.type).toBe("mark");
  }
  a.socket.send(Buffer.alloc(1));
  await a.refused("overrun");
});

test("messages that are not acknowledged", async () => {
  const { a, b } = await pair(relay);
  const message = Buffer.alloc(1);
  for (let index = 0; index < 65_536; index++) a.socket.send(message);
  for (let received = 0; received < 65_536; ) {
    const next = await b.next();
    if (Buffer.isBuffer(next)) received++;
    else expect(next.type).toBe("mark");
  }
  a.socket.send(message);
  await a.refused("overrun");
});

test("seats in a room", async () => {
  const { a, b, room } = await pair(relay);
  await new Client(relay, room).refused("roomFull");
  await expectForwarding(a, b);
});

test("seats of one client", async () => {
  const visit = () => new Client(relay, hex(), { query: { seat: "a" }, from: "192.0.2.1" });
  for (let seats = 0; seats < 128; seats++) await visit().welcomed();
  await visit().refused("tooManyRooms");
});

describe("the default rates and lifetimes, on a clock that the test sets", () => {
  const settings = parseSettings({});

  /** A room in which one client has sat since time zero, and what has become of it. */
  function seated(kind: "code" | "named") {
    const left = vi.fn();
    const room = new Room(settings, { left, wakeAt() {} });
    const socket = { send() {}, close() {} };
    const visitor = { kind, room: "42", seat: "a", token: hex(), embedded: false, iceServers: [] };
    room.join(socket, visitor, 0);
    return { room, socket, refusal: () => left.mock.lastCall?.[1] };
  }

  test("joins a minute", () => {
    const account = newAccount();
    const join = (now: number) => takeLease(account, "one seat", settings, now);
    expect(Array.from({ length: 240 }, () => join(0))).not.toContain("rateLimited");
    expect([0, 249, 250, 250].map(join)).toEqual([
      "rateLimited",
      "rateLimited",
      undefined,
      "rateLimited",
    ]);
  });

  test.each([
    [0, 0],
    [20_000, 1000],
  ])("after a burst of small messages, %i more in %i ms", (fit, later) => {
    const { room, socket, refusal } = seated("named");
    const small = new Uint8Array(4095);
    for (let index = 0; index < 5 * 20_000; index++) room.receive(socket, small, 0);
    for (let index = 0; index < fit; index++) room.receive(socket, small, later);
    room.receive(socket, new Uint8Array(4096), later);
    expect(refusal()).toBeUndefined();
    room.receive(socket, small, later);
    expect(refusal()).toBe("rateLimited");
  });

  test.each([
    ["code", 3600],
    ["named", 86_400],
  ])("an idle %s room lasts %i s", (kind, seconds) => {
    const { room, refusal } = seated(kind);
    room.wake(seconds * 1000 - 1);
    expect(refusal()).toBeUndefined();
    room.wake(seconds * 1000);
    expect(refusal()).toBe("expired");
  });

  test("TURN credentials name the second at which they lapse", async () => {
    const turn = parseSettings({
      accessToken: "a",
      turnUrls: "turn:turn.example",
      turnSecret: "secret",
    });
    const ice = new IceSource(turn, () => {});
    const lapse = async (now: number) => (await ice.servers(now))[0].username.split(":")[0];
    expect([await lapse(999), await lapse(1000)]).toEqual(["14400", "14401"]);
  });
});

test("a list of hops", () => {
  const list = (length: number) => "skybridge-directory:1:".padEnd(length, "A");
  expect([256 * KiB, 256 * KiB + 1].map(list).map(isDirectory)).toEqual([true, false]);
});

test("a number in a setting", () => {
  expect(parseSettings({ idleSeconds: "2000000" }).idleSeconds).toBe(2_000_000);
  expect(() => parseSettings({ idleSeconds: "2000001" })).toThrow("--idle-seconds");
});
