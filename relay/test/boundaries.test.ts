// The relay's limits, at their value and one beyond. On Node it is the shipped command, with a
// small heap.

import { describe, expect, test } from "vitest";
import { Client, expectForwarding, hex, pair, useRelay } from "./client.ts";
import { NODE_COMMAND, RUNTIMES, startCommand } from "./runtimes.ts";

const KiB = 1024;

describe.each(RUNTIMES)("on $name", ({ name, start }) => {
  const relay = useRelay(() => (name === "Node" ? startCommand(NODE_COMMAND) : start()));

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

  // workerd takes many seconds over so many messages, so there it is left to `--all`.
  if (name !== "workerd" || process.env.SKYBRIDGE_THOROUGH) {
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
  }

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
});
