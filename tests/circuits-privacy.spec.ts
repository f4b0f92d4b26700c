// What a user of circuits gives away from run to run.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { startHops } from "./support/circuits.ts";
import { expect } from "./support/fixtures.ts";
import { offerTo, test } from "./support/page.ts";

const HIDDEN = ["--via", "hops.txt"];

test("one home keeps its guard, and no host name is sent", async ({ run, dir, nodeRelay }) => {
  const start = (args, options) => run(args, { relay: nodeRelay, ...options });
  await startHops(start, dir, Array(6).fill({ native: true, flags: ["--exit", nodeRelay] }));

  const guards = new Set();
  for (const [native, args, answer, name] of [
    [false, ["send", "--text", "hello"], ["receive", "--yes"], "unnamed device"],
    [true, ["send", "--text", "hello"], ["receive", "--yes"], "unnamed device"],
    [false, ["pair"], ["pair"], "unnamed device"],
    [true, ["pair"], ["pair"], "unnamed device"],
    [false, ["pair", "--name", "chosen"], ["pair"], "chosen"],
    [true, ["pair", "--name", "other"], ["pair"], "other"],
  ]) {
    const user = start([...args, ...HIDDEN], { native, home: "user" });
    const peer = start([...answer, (await user.event("code")).code], { native: true });
    await Promise.all([user.expectStatus(0), peer.expectStatus(0)]);
    expect(peer.events("connected")).toMatchObject([{ peerName: name }]);
    guards.add(user.events("circuit")[0].hops[0]);
  }
  expect(guards.size).toBe(1);
  expect(await readFile(join(dir, "user/guards.sbgd"))).toHaveLength(5 + 28);
});

test("the page stores its guard, and sends no name", async ({ run, dir, open, relay }) => {
  const exit = { native: true, flags: ["--exit", relay] };
  const { via } = await startHops(run, dir, [{ native: true }, exit, exit]);
  const page = await open();
  await page.evaluate((via) => {
    localStorage.setItem("skybridge.settings", JSON.stringify({ version: 1, circuit: "on", via }));
  }, via);
  await page.reload();
  const sender = await offerTo(page, run(["send", "hops.txt"], { native: true }));
  expect(await sender.event("connected")).toMatchObject({ peerName: "unnamed device" });

  const stored = () =>
    page.evaluate(async () => {
      const settle = (request) =>
        new Promise((resolve) =>
          request.addEventListener("success", () => resolve(request.result)),
        );
      const database = await settle(indexedDB.open("skybridge-circuits"));
      return (await settle(database.transaction("guards").objectStore("guards").getAll()))[0]
        ?.length;
    });
  await expect.poll(stored).toBe(5 + 28);
});
