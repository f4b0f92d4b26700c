// Command line to command line: each path, each relay, and each way in which it can go wrong.

import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import {
  expect,
  hashFile,
  IS_ISOLATED,
  needsWebRtc,
  test,
  writeNoise,
} from "./support/fixtures.ts";
import { startTap } from "./support/tap.ts";

const MIB = 1024 * 1024;
const RECEIVE = ["receive", "--yes", "--out", "out"];

for (const path of ["relay", "webrtc"]) {
  for (const kind of ["workerd", "Node"]) {
    test(`a file crosses ${path} with the relay on ${kind}`, async ({ run, dir, nodeRelay }) => {
      if (path === "webrtc") needsWebRtc();
      const relay = kind === "Node" ? nodeRelay : undefined;
      const hash = await writeNoise(join(dir, "data.bin"), 20 * MIB + 1);

      const sender = run(["send", "data.bin", "--path", path], { relay });
      const { code } = await sender.event("code");
      const receiver = run([...RECEIVE, code, "--path", path], { relay });

      for (const side of [receiver, sender]) {
        await side.expectStatus(0);
        const connected = await side.event("connected");
        expect(connected).toMatchObject({ suite: "xwing-fs", path });
        expect(connected).toMatchObject({ postQuantum: true, forwardSecret: true });
        expect(connected.handshakeBytes).toBeLessThan(9600);
        expect(await side.event("done")).toMatchObject({ files: 1, bytes: 20 * MIB + 1, path });
      }
      expect(await hashFile(join(dir, "out/data.bin"))).toBe(hash);
    });
  }
}

test("auto starts on the relay and moves off it", async ({ run, dir }) => {
  needsWebRtc();
  const hash = await writeNoise(join(dir, "data.bin"), 12 * MIB);
  const sender = run(["send", "data.bin", "--limit", "4M"]);
  const receiver = run([...RECEIVE, (await sender.event("code")).code]);
  for (const side of [receiver, sender]) {
    await side.expectStatus(0);
    expect((await side.event("connected")).path).toBe("relay");
    expect((await side.event("path")).path).not.toBe("relay");
  }
  expect(await hashFile(join(dir, "out/data.bin"))).toBe(hash);
});

test("with no relay set, the link leads to the sender's own", async ({ run }) => {
  const sender = run(["send", "--text", "hello"], { relay: null });
  const { link } = await sender.event("code");
  expect(await (await fetch(link)).text()).toContain("SkyBridge");

  const receiver = run(["receive", "--yes", link], { relay: null, json: false });
  await receiver.expectStatus(0);
  await sender.expectStatus(0);
  expect(receiver.stdout.toString()).toContain("hello");
});

test("the relay sees no word of the code, name, content or address", async ({ run, relay }) => {
  const tap = await startTap(relay);
  const sender = run(["send", "--text", "the plans ".repeat(500)], { relay: tap.url });
  const { code } = await sender.event("code");
  const receiver = run([...RECEIVE, code], { relay: tap.url });
  await receiver.expectStatus(0);
  tap.close();

  const seen = tap.seen().toString("latin1");
  const { peerName } = await receiver.event("connected");
  expect(seen.length).toBeGreaterThan(10_000);
  for (const secret of [code.replace(/^\d+-/, ""), "the plans", "candidate:", "a=fingerprint"]) {
    expect(seen).not.toContain(secret);
  }
  if (peerName.length > 4) expect(seen).not.toContain(peerName);
});

test("an unreachable relay is named, with status 4", async ({ run, relay }) => {
  const tap = await startTap(relay);
  tap.close();
  for (const args of [
    ["send", "--text", "x"],
    ["receive", "418-maple-orbit-canvas"],
  ]) {
    const cli = run(args, { relay: tap.url });
    await cli.expectStatus(4, "relayUnreachable");
    expect((await cli.event("error")).message).toContain(tap.url);
  }
});

for (const victim of ["sender", "receiver"]) {
  test(`a ${victim} that is killed ends the other side with status 4`, async ({ run, dir }) => {
    await writeNoise(join(dir, "data.bin"), 20 * MIB);
    const sender = run(["send", "data.bin", "--limit", "1M"]);
    const receiver = run([...RECEIVE, (await sender.event("code")).code]);
    await sender.event("progress", ({ bytes }) => bytes > 0);
    // Without a direct connection to close too, a kill looks like a cut, and is waited out.
    for (const side of IS_ISOLATED ? [sender, receiver] : []) {
      await side.event("path", ({ path }) => path === "tcp");
    }

    const [killed, survivor] = victim === "sender" ? [sender, receiver] : [receiver, sender];
    await killed.kill();
    await survivor.expectStatus(4, "peerLeft");
    expect(await readdir(join(dir, "out"))).not.toContain("data.bin");
  });
}

test("an altered record ends both sides, and no file appears", async ({ run, dir, relay }) => {
  let bulkRecords = 0;
  const tap = await startTap(relay, (message) => {
    if (message.length > 16_000 && ++bulkRecords === 20) message[1000] ^= 1;
  });
  await writeNoise(join(dir, "data.bin"), 8 * MIB);
  const sender = run(["send", "data.bin", "--path", "relay"], { relay: tap.url });
  const receiver = run([...RECEIVE, (await sender.event("code")).code], { relay: tap.url });
  await receiver.expectStatus(4, "recordAltered");
  await sender.expectStatus(4, "recordAltered");
  tap.close();
  expect(existsSync(join(dir, "out/data.bin"))).toBe(false);
});

test("a cut link resumes by itself and resends little", async ({ run, dir, relay }) => {
  const tap = await startTap(relay);
  const hash = await writeNoise(join(dir, "data.bin"), 64 * MIB);
  const args = ["send", "data.bin", "--path", "relay", "--limit", "32M"];
  const sender = run(args, { relay: tap.url });
  const receiver = run([...RECEIVE, (await sender.event("code")).code], { relay: tap.url });
  await sender.event("progress", ({ bytes }) => bytes > 24 * MIB);
  tap.cut();

  await receiver.expectStatus(0);
  await sender.expectStatus(0);
  tap.close();
  expect(sender.events("resumed")).toHaveLength(1);
  expect(tap.seen().length).toBeLessThan(70 * MIB);
  expect(await hashFile(join(dir, "out/data.bin"))).toBe(hash);
});

test("bad usage gives status 2 and no stack trace", async ({ run }) => {
  for (const args of [[], ["fly"], ["send", "--nope"], ["send", "--text", "x", "--relay", "x"]]) {
    const cli = run(args);
    await cli.expectStatus(2, "usage");
    expect(cli.transcript()).not.toMatch(/^\s+at /m);
  }
});
