// A command line that is away for a while. The long waits are tested on a virtual clock.

import { join } from "node:path";
import { startRelay } from "../relay/src/node/index.ts";
import { expect, hashFile, test, writeNoise } from "./support/fixtures.ts";
import { startUnreliableWay } from "./support/outage.ts";
import { Device } from "./support/pairing.ts";
import { INTO_OUT } from "./support/transfer.ts";

const SEND = ["send", "--text", "hello"];

test("a joiner waits for a maker that has lost its socket", async ({ run, relay }) => {
  const way = await startUnreliableWay(relay);
  const sender = run(SEND, { relay: way.url });
  const { code } = await sender.event("code");
  way.cut();
  await sender.event("stalled");
  const receiver = run(["receive", "--yes", code]);
  expect((await receiver.event("stalled")).message).toContain("Waiting up to 90 s");
  way.mend();
  await receiver.expectStatus(0);
  await sender.expectStatus(0);
});

test("a joiner who gives up on a stopped maker spends no code", async ({ run }) => {
  const sender = run(SEND);
  const { code } = await sender.event("code");
  sender.child.kill("SIGSTOP");
  const first = run(["receive", "--yes", code]);
  await first.event("stalled").finally(() => first.kill("SIGINT"));
  sender.child.kill("SIGCONT");
  await run(["receive", "--yes", code]).expectStatus(0);
  await sender.expectStatus(0);
});

test("a code that was cancelled is not waited for", async ({ run }) => {
  const sender = run(SEND);
  const { code } = await sender.event("code");
  await sender.kill("SIGINT");
  const receiver = run(["receive", "--yes", code]);
  await receiver.expectStatus(3, "codeNotFound");
});

test("a private relay's link has no token, and resumes after a cut", async ({ run, dir }) => {
  const relay = await startRelay({ settings: { accessToken: "hunter2" } });
  const way = await startUnreliableWay(relay.url);
  const hash = await writeNoise(join(dir, "data.bin"), 3e6);
  const args = ["send", "data.bin", "--path", "relay", "--limit", "2M"];
  const sender = run(args, { relay: `${way.url}/?access=hunter2` });
  const { link } = await sender.event("code");
  expect(link).not.toContain("hunter2");

  const receiver = run(["receive", link, ...INTO_OUT], { relay: way.url });
  await sender.event("progress", ({ bytes }) => bytes > 0);
  way.cut();
  await receiver.event("stalled");
  way.mend();
  await receiver.expectStatus(0).finally(relay.close);
  expect(await hashFile(join(dir, "out/data.bin"))).toBe(hash);
});

test("a device paired by a private relay's link needs no token", async ({ run, dir }) => {
  const relay = await startRelay({ settings: { accessToken: "hunter2" } });
  const desk = new Device({ run, dir }, "desk", { relay: `${relay.url}/?access=hunter2` });
  const guest = new Device({ run, dir }, "guest", { relay: null });
  try {
    const maker = desk.run("pair", "--name", "desk");
    const { link } = await maker.event("code");
    await guest.run("pair", "--name", "guest", link).expectStatus(0);
    await maker.expectStatus(0);
    await desk.devices("allow", "guest", "files");
    await desk.listen();
    const { cli, name, hash } = await guest.startSending(desk, [], 1000);
    await cli.expectStatus(0);
    expect(await hashFile(join(desk.inbox, name))).toBe(hash);
  } finally {
    await relay.close();
  }
});
