import { readFile } from "node:fs/promises";
import { setImmediate as settle } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { describeDevice } from "../../wasm/core.js";
import { loadCore } from "../core.ts";
import { listen } from "./listen.ts";

const stored = vi.hoisted(() => new Map());
vi.mock("./devices.ts", () => ({
  ownDevice: async () => ({}),
  readPairings: async (work) => work(stored),
}));

test("16 calls of one device are taken at once, and another only when one has ended", async () => {
  await loadCore(() => readFile(new URL("../../wasm/core_bg.wasm", import.meta.url)));
  const fixture = "../../../../crates/core/policy/tests/policy/fixtures/record-v1.bin";
  const record = await readFile(new URL(fixture, import.meta.url));
  stored.set(describeDevice(record).id, record);
  const { promise: closed, resolve: abort } = Promise.withResolvers();
  const { promise: posted, resolve: post } = Promise.withResolvers();
  const connection = { actAs: (_own, hear) => post(hear), meet() {}, abort, closed };
  const hangUps = new Map();
  const stop = new AbortController();
  const listening = listen({
    signal: stop.signal,
    withConnection: (work) => work(connection),
    onCall: ({ ticket }) => new Promise((hangUp) => hangUps.set(ticket, hangUp)),
    onListening() {},
  });
  const hear = await posted;

  for (let ticket = 1; ticket <= 17; ticket++) hear({ type: "call", ticket });
  expect(hangUps.size).toBe(16);
  hangUps.get(1)();
  await settle();
  for (const ticket of [18, 19]) hear({ type: "call", ticket });
  expect([...hangUps.keys()].slice(15)).toEqual([16, 18]);

  stop.abort();
  for (const hangUp of hangUps.values()) hangUp();
  await listening;
});
