import { readFile } from "node:fs/promises";
import { beforeAll, expect, test } from "vitest";
import { AuditLog } from "./audit.ts";
import { loadCore } from "./core.ts";

const nowhere = async () => undefined;

const REVOKED = {
  type: "deviceRevoked",
  severity: "info",
  time: 0,
  policy: "default",
  fallback: false,
  cooldownLeft: 0,
};

beforeAll(() => loadCore(() => readFile(new URL("../wasm/core_bg.wasm", import.meta.url))));

test("a slow subscriber loses the oldest events and is told once; a quick one loses none", async () => {
  const log = new AuditLog(nowhere, () => {});
  const [slow, quick] = [log.subscribe(2).getReader(), log.subscribe(2).getReader()];
  for (const device of ["a", "b", "c", "d", "e"]) {
    const reading = quick.read();
    log.record({ ...REVOKED, deviceId: device });
    expect((await reading).value).toMatchObject({ type: "deviceRevoked", deviceId: device });
  }
  const heard = [await slow.read(), await slow.read(), await slow.read()].map(({ value }) => value);
  expect(heard).toMatchObject([
    { type: "eventsDropped", count: 3 },
    { deviceId: "d" },
    { deviceId: "e" },
  ]);
  await Promise.all([slow.cancel(), quick.cancel()]);
});
