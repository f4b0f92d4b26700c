// Pairings and policies between real processes. crates/core/endpoint/tests/trust has every case.

import { chmodSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./support/cli.ts";
import { expect } from "./support/fixtures.ts";
import { test } from "./support/page.ts";
import { Device, RUNTIMES } from "./support/pairing.ts";

const SDK = JSON.stringify(join(ROOT, "dist/sdk-node.mjs"));

for (const { runtime, native } of RUNTIMES) {
  test.describe(`a ${runtime} device`, () => {
    test("keeps its pairing if it is killed as it pairs again, and the name once it has", async ({
      run,
      dir,
    }) => {
      const desk = new Device({ run, dir }, "desk", { native: !native });
      const laptop = new Device({ run, dir }, "laptop", { native });
      await desk.trust(laptop);
      await desk.listen();
      const [{ fingerprint }] = await desk.devices();

      // Another machine's claim on the lock holds the laptop up, once the desk has stored.
      const joinerLock = join(laptop.home, "lock", "1.elsewhere.0");
      const maker = laptop.run("pair");
      const { code } = await maker.event("code");
      writeFileSync(joinerLock, "");
      const joiner = desk.run("pair", code);
      await expect.poll(async () => (await desk.devices())[0].nextFingerprint).toBeDefined();
      await Promise.all([maker.kill(), joiner.kill()]);
      rmSync(joinerLock, { force: true });
      expect(await laptop.deliver(desk)).toMatchObject({ fingerprint });

      const [renewed] = await desk.pair(laptop, { as: "renamed" });
      expect(renewed).toMatchObject({ name: "laptop", grants: [], replaced: true });
      expect(renewed.nextFingerprint).toBeUndefined();
      await desk.devices("allow", "laptop", "files");
      expect(await laptop.deliver(desk)).toMatchObject({ fingerprint: renewed.fingerprint });
    });

    test("meets a paired device at the relay where they paired", async ({
      run,
      dir,
      nodeRelay,
    }) => {
      const [desk, laptop] = ["desk", "laptop"].map(
        (name) => new Device({ run, dir }, name, { native, relay: nodeRelay }),
      );
      await desk.trust(laptop);
      expect(await laptop.devices()).toMatchObject([{ relay: new URL(nodeRelay).href }]);
      desk.relay = laptop.relay = null;
      await desk.listen();
      await laptop.deliver(desk);

      laptop.relay = undefined;
      await laptop.isRefused(desk, [4, "notListening"]);
    });

    test("does not fall back to classic unless its log takes the entry", async ({ run, dir }) => {
      mkdirSync(join(dir, "stuck"));
      writeFileSync(join(dir, "stuck/audit.jsonl"), "");
      const transfer = async (weak: string[], makerHome?: string, joinerHome?: string) => {
        const maker = run(["send", "--text", "x"], { native, home: makerHome });
        const { code } = await maker.event("code");
        return [maker, run(["receive", code, "--yes", ...weak], { native, home: joinerHome })];
      };
      // A log that can still be read has a head, which must not pass for the entry being stored.
      for (const cli of await transfer([], "stuck")) await cli.expectStatus(0);
      chmodSync(join(dir, "stuck/audit.jsonl"), 0o400);
      // The superuser writes to any file.
      const home = process.getuid() === 0 ? "stuck/audit.jsonl/home" : "stuck";

      for (const homes of [[home], [undefined, home]]) {
        for (const cli of await transfer(["--provider", "classic"], ...homes)) {
          await cli.expectStatus(3, "policyRefused");
          expect(cli.events("connected")).toEqual([]);
        }
      }
      for (const cli of await transfer(["--provider", "classic"])) await cli.expectStatus(0);
    });
  });
}

test("the Node SDK takes its defaults from the variables and the stored settings", async ({
  run,
  dir,
}) => {
  const program = join(dir, "program.mjs");
  writeFileSync(
    program,
    `import { receive } from ${SDK};
    const options = JSON.parse(process.argv[2]);
    const outcome = await receive(".", options).then(() => "received", ({ code }) => code);
    console.log(JSON.stringify({ event: "outcome", outcome }));`,
  );
  async function receiveFromWeakPeer(env = {}, options = {}) {
    const sender = run(["send", "--text", "x", "--provider", "classic"]);
    const { code } = await sender.event("code");
    const wrap = () => [
      process.execPath,
      program,
      JSON.stringify({ code, path: "relay", ...options }),
    ];
    const { outcome } = await run([], { home: "program", env, wrap }).event("outcome");
    await sender.exited;
    return { outcome, peerName: sender.events("connected")[0]?.peerName };
  }

  const refused = { outcome: "suiteNotSupported", peerName: undefined };
  expect(await receiveFromWeakPeer({ SKYBRIDGE_POLICY: "strict" })).toEqual(refused);
  await run(["config", "set", "policy", "strict"], { home: "program" }).expectStatus(0);
  await run(["config", "set", "name", "stored"], { home: "program" }).expectStatus(0);
  expect(await receiveFromWeakPeer()).toEqual(refused);
  const received = { outcome: "received", peerName: "stored" };
  expect(await receiveFromWeakPeer({ SKYBRIDGE_POLICY: "default" })).toEqual(received);
  expect(await receiveFromWeakPeer({}, { policy: "default" })).toEqual(received);
});

test("the SDK's pair stores nothing on either side unless accept agrees", async ({ run, dir }) => {
  const program = join(dir, "program.mjs");
  writeFileSync(
    program,
    `import { pair } from ${SDK};
    const tell = (fields) => console.log(JSON.stringify(fields));
    const accept = (proposal) => (tell({ event: "asked", proposal }), process.argv[3] === "yes");
    await pair({ code: process.argv[2], accept }).catch(({ code }) => tell({ event: "error", code }));`,
  );
  const [desk, laptop] = ["desk", "laptop"].map((name) => new Device({ run, dir }, name));
  for (const answer of ["no", "yes"]) {
    const maker = desk.run("pair", "--name", "desk");
    const { link } = await maker.event("code");
    const wrap = () => [process.execPath, program, link, answer];
    const joiner = run([], { home: "home-laptop", wrap });
    await joiner.expectStatus(0, answer === "no" ? "declined" : undefined);
    await (answer === "no" ? maker.expectStatus(1, "declined") : maker.expectStatus(0));
    const { fingerprint } = await maker.event("connected");
    expect((await joiner.event("asked")).proposal).toEqual({ name: "desk", fingerprint });
    const stored = answer === "no" ? [] : [{ fingerprint }];
    for (const device of [desk, laptop]) expect(await device.devices()).toMatchObject(stored);
  }
});

for (const { runtime, native } of RUNTIMES) {
  test(`${runtime} says what an interrupted pairing has left`, async ({ run, open, dir }) => {
    const maker = new Device({ run, dir }, "desk", { native }).run("pair");
    await open({ link: (await maker.event("code")).link });
    await maker.event("connected");
    await maker.kill("SIGTERM");
    expect((await maker.event("error")).message).toContain("The pairing was not made");
  });
}
