import { expect, onTestFinished, test } from "vitest";
import { Client, expectForwarding, hex, pair, useRelay } from "./client.ts";
import { startWorkerRelay } from "./runtimes.ts";

const relay = useRelay(() => startWorkerRelay({ settings: { codeSeconds: "5" } }));

test("an evicted room still answers pings, forwards, and reports a leaver", async () => {
  const { a, b, room } = await pair(relay, hex());
  await relay.evict(room);
  a.socket.send("ping");
  expect(await a.next()).toBe("pong");
  // Only a running object can be evicted, so this shows that the ping did not wake it.
  await expect(relay.evict(room)).rejects.toThrow(/not currently running/);
  await expectForwarding(a, b);
  await relay.evict(room);
  await b.leave();
  expect(await a.next()).toEqual({ type: "peerLeft" });
});

test("an evicted room remembers that its code was used", async () => {
  const { a, b, room } = await pair(relay);
  await expectForwarding(a, b);
  await b.leave();
  await a.next();
  await relay.evict(room);
  await new Client(relay, room).refused("roomFull");
});

test("an evicted room remembers how far behind a receiver is", async () => {
  const { a, b, room } = await pair(relay, hex());
  for (let index = 0; index < 32; index++) a.socket.send(Buffer.alloc(256 * 1024));
  // Reads every message and every mark, and answers none.
  for (let index = 0; index < 32 + 16; index++) await b.next();
  await relay.evict(room);
  a.socket.send(Buffer.alloc(1));
  await a.refused("overrun");
});

test("an alarm wakes an evicted room to end it", async () => {
  const maker = new Client(relay, "new");
  await relay.evict((await maker.welcomed()).room);
  await maker.refused("expired");
  expect(relay.logs()).toEqual([]);
});

test("what the first release attached and stored is read", async () => {
  const relay = await startWorkerRelay({ main: "test/upgraded-worker.ts" });
  onTestFinished(relay.close);
  const { a, b, room } = await pair(relay);
  await fetch(`${relay.url}/v1/?as-first-release=${await relay.objectOf(room)}`);
  await relay.evict(room);

  await expectForwarding(b, a);
  await b.leave();
  expect(await a.next()).toEqual({ type: "peerLeft" });
  await new Client(relay, room).refused("roomFull");
  const metrics = async () => (await fetch(`${relay.url}/metrics`)).text();
  await expect.poll(metrics).toMatch(/left_total 71\n.*_total 1099511628776\n.*Full"} 4\n/s);
});
