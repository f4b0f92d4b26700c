import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Client, expectForwarding, hex, pair, useRelay } from "./client.ts";
import { RUNTIMES } from "./runtimes.ts";

const KiB = 1024;

/** The real page, as the native program has no other. */
const pageDir = join(import.meta.dirname, "../../dist/page");
const pageFile = (name: string) => readFileSync(join(pageDir, name));
const SECURITY_HEADERS = [
  ...`${pageFile("_headers")}`.split("/assets/")[0].matchAll(/^ +(.+?): (.+)/gm),
];

describe.each(RUNTIMES)("the relay on $name", ({ start }) => {
  const relay = useRelay(() => start({ pageDir }));

  describe("a code room", () => {
    test("greets its maker with a short number and no ICE servers", async () => {
      expect(await new Client(relay, "new").next()).toEqual({
        type: "welcome",
        room: expect.stringMatching(/^[1-9](\d\d){1,2}$/),
        peer: false,
        embedded: false,
        iceServers: [],
      });
    });

    test("gives a maker its number back, and nobody else's", async () => {
      const query = { number: "7654321", token: hex() };
      const first = new Client(relay, "new", { query });
      expect(await first.welcomed()).toMatchObject({ room: query.number });
      const stranger = new Client(relay, "new", { query: { number: query.number } });
      expect((await stranger.welcomed()).room).not.toBe(query.number);

      const early = new Client(relay, query.number);
      await early.welcomed();
      const second = new Client(relay, "new", { query });
      expect(await second.welcomed()).toMatchObject({ room: query.number, peer: false });
      expect([await early.next(), await early.next()]).toEqual([{ type: "peerLeft" }, "closed"]);
      expect(await new Client(relay, query.number).welcomed()).toMatchObject({ peer: true });
    });

    test("forwards unchanged and in order, both ways", async () => {
      const { a, b } = await pair(relay);
      const messages = [0, 1, 4 * KiB, 257 * KiB].map((size) => randomBytes(size));
      for (const message of messages) a.socket.send(message);
      for (const message of messages) expect(message.equals(await b.next())).toBe(true);
      await expectForwarding(b, a);
    });

    test("turns a third away without harming the two, and never seats another", async () => {
      const { a, b, room } = await pair(relay);
      await new Client(relay, room).refused("roomFull");
      await expectForwarding(a, b);
      await expectForwarding(b, a);
      await b.leave();
      expect(await a.next()).toEqual({ type: "peerLeft" });
      await new Client(relay, room).refused("roomFull");
    });

    test("ends when its maker leaves, after delivering what was sent", async () => {
      const { a, b, room } = await pair(relay);
      a.socket.send(Buffer.from("last words"));
      await a.leave();
      expect(`${await b.next()}`).toBe("last words");
      expect(await b.next()).toEqual({ type: "peerLeft" });
      expect(await b.next()).toBe("closed");
      await new Client(relay, room).refused("noSuchRoom");
    });

    test("gets a longer number under load, and never one that is taken", async () => {
      const makers = Array.from({ length: 95 }, () => new Client(relay, "new"));
      const rooms = await Promise.all(makers.map(async (maker) => (await maker.welcomed()).room));
      expect(new Set(rooms).size).toBe(makers.length);
      expect(rooms.some((room) => room.length === 3)).toBe(true);
      expect(rooms.some((room) => room.length > 3)).toBe(true);
    });
  });

  describe("a named room", () => {
    test("takes either seat first, and drops what is sent to an empty one", async () => {
      const room = hex();
      const b = new Client(relay, room, { query: { seat: "b" } });
      expect(await b.welcomed()).toMatchObject({ room, peer: false });
      b.socket.send(Buffer.from("to nobody"));
      b.socket.ping();
      await new Promise((answered) => b.socket.once("pong", answered));
      const a = new Client(relay, room, { query: { seat: "a" } });
      expect(await a.welcomed()).toMatchObject({ peer: true });
      await expectForwarding(b, a);
    });

    test("lets a seat be taken again after its occupant vanishes", async () => {
      const { a, b, room } = await pair(relay, hex());
      a.socket.terminate();
      expect(await b.next()).toEqual({ type: "peerLeft" });
      const next = new Client(relay, room, { query: { seat: "a" } });
      await next.welcomed();
      expect(await b.next()).toEqual({ type: "peerJoined" });
      await expectForwarding(next, b);
    });

    test("gives a taken seat only to a caller with the occupant's token", async () => {
      const room = hex();
      const query = { seat: "a", token: hex() };
      const first = new Client(relay, room, { query });
      await first.welcomed();
      const b = new Client(relay, room, { query: { seat: "b" } });
      await Promise.all([b.welcomed(), first.next()]);
      await new Client(relay, room, { query: { seat: "a" } }).refused("roomFull");

      const second = new Client(relay, room, { query });
      expect(await second.welcomed()).toMatchObject({ peer: true });
      await first.refused("replaced");
      expect(await b.next()).toEqual({ type: "peerLeft" });
      expect(await b.next()).toEqual({ type: "peerJoined" });
      await expectForwarding(second, b);
    });
  });

  describe("bad input", () => {
    test.each([
      ["new", { token: "short" }],
      ["new", { token: "z".repeat(16) }],
      ["new", { token: hex(33) }],
      ["hall", {}],
      ["a".repeat(32), {}],
      ["a".repeat(32), { seat: "c" }],
      ["A".repeat(32), { seat: "a" }],
    ])("refuses room %s with %j", (room, query) =>
      new Client(relay, room, { query }).refused("badRequest"),
    );

    test("answers a ping, ignores what it does not know, and forwards no text", async () => {
      const { a, b } = await pair(relay);
      for (const text of ['{"type":"peerLeft"}', '{"type":"ack"}', "null", "ping"]) {
        a.socket.send(text);
      }
      expect(await a.next()).toBe("pong");
      await expectForwarding(a, b);
    });

    test.each([
      ["tooLarge", Buffer.alloc(257 * KiB + 1)],
      ["tooLarge", " ".repeat(2 * KiB)],
      ["badRequest", "not JSON"],
    ])("dismisses a sender with %s", async (reason, message) => {
      const { a, b } = await pair(relay);
      b.socket.send(message);
      await b.refused(reason);
      expect(await a.next()).toEqual({ type: "peerLeft" });
    });
  });

  describe("the backlog", () => {
    const chunk = Buffer.alloc(256 * KiB);

    test("never stops a receiver that keeps up with 6 MiB in flight", async () => {
      const { a, b } = await pair(relay);
      for (let index = 0; index < 24; index++) a.socket.send(chunk);
      let marks = 0;
      for (let index = 0; index < 104; index++) {
        marks += await b.take(chunk.length);
        // Credit goes back through the relay, behind the acks, as a session's does.
        await expectForwarding(b, a);
        a.socket.send(chunk);
      }
      expect(marks).toBe(51);
    });

    test("ends the room when a receiver only pretends to keep up", async () => {
      const { a, b } = await pair(relay);
      b.socket.pause();
      for (let index = 0; index < 33; index++) {
        a.socket.send(chunk);
        b.socket.send(JSON.stringify({ type: "ack", token: hex(8) }));
      }
      await a.refused("overrun");
      b.socket.resume();
      let received = 0;
      let message = await b.next();
      for (; message.type !== "refused"; message = await b.next()) received += message.length ?? 0;
      expect(received).toBe(8 * KiB * KiB);
      expect(message.reason).toBe("overrun");
    });
  });

  describe("over HTTP", () => {
    test("serves the page with its security headers", async () => {
      const response = await fetch(`${relay.url}/?path=relay`);
      expect(await response.text()).toBe(`${pageFile("index.html")}`);
      expect(SECURITY_HEADERS).toHaveLength(7);
      for (const [, name, value] of SECURITY_HEADERS) {
        expect(response.headers.get(name)).toBe(value);
      }
      const headers = { "If-None-Match": response.headers.get("ETag") ?? "" };
      expect((await fetch(relay.url, { headers })).status).toBe(304);
    });

    test.each(["gzip", "identity"])("serves a module, to be cached, in %s", async (encoding) => {
      const name = readdirSync(join(pageDir, "assets")).find((it) => it.endsWith(".wasm"));
      const headers = { "Accept-Encoding": encoding };
      const response = await fetch(`${relay.url}/assets/${name}`, { headers });
      expect(response.headers.get("Content-Type")).toBe("application/wasm");
      expect(response.headers.get("Cache-Control")).toContain("immutable");
      expect(pageFile(`assets/${name}`).equals(Buffer.from(await response.arrayBuffer()))).toBe(
        true,
      );
    });

    test.each(["/missing.js", "/_headers", "/../main.js", "/..%2fmain.js"])(
      "has nothing at %s",
      async (path) => {
        const status = await new Promise((done) => {
          get(relay.url, { path }, (response) => done(response.resume().statusCode));
        });
        expect(status).toBe(404);
      },
    );

    test("reports its health, and explains a request that lost its upgrade", async () => {
      const health = await fetch(`${relay.url}/health`);
      expect(await health.json()).toEqual({ status: "ok", protocol: 1 });
      expect((await fetch(`${relay.url}/v1/rooms/new`)).status).toBe(426);
      expect((await fetch(`${relay.url}/health`, { method: "DELETE" })).status).toBe(405);
    });
  });

  test("has logged nothing", () => {
    expect(relay.logs()).toEqual([]);
  });
});
