// The native program with the other runtimes, and what only it does. The "native" project in
// playwright.config.ts also runs the command line's own suites on it.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { startRelay } from "../relay/src/node/index.ts";
import { expect, hashFile, needsWebRtc, writeNoise } from "./support/fixtures.ts";
import { accept, expectStage, hashDownload, offerFiles, test } from "./support/page.ts";
import { INTO_OUT, startTransfer, transfer } from "./support/transfer.ts";
import { makeTree, readTree } from "./support/tree.ts";

const MB = 1_000_000;
const NATIVE = { native: true };
const BOTH_NATIVE = { sender: NATIVE, receiver: NATIVE };
const DIRECTIONS = {
  "native to Node": { sender: NATIVE },
  "Node to native": { receiver: NATIVE },
};

for (const [direction, runtimes] of Object.entries(DIRECTIONS)) {
  for (const path of ["relay", "webrtc"]) {
    test(`a folder goes from ${direction} over ${path}`, async ({ run, dir }) => {
      if (path === "webrtc") needsWebRtc();
      makeTree(dir, { "in/d/é/text": "words ".repeat(MB / 6), "in/d/no/": "", "in/d/l": "-> big" });
      await writeNoise(join(dir, "in/d/big"), 8 * MB);
      fs.chmodSync(join(dir, "in/d/big"), 0o755);
      fs.utimesSync(join(dir, "in/d/big"), 1e9, 1e9 + 0.25);

      const force = ["--path", path];
      const { done } = await transfer(run, ["in/d", ...force], [...INTO_OUT, ...force], runtimes);
      expect(done).toMatchObject({ files: 2, path });
      expect(readTree(join(dir, "out"))).toEqual(readTree(join(dir, "in")));
      const { mode, mtimeMs } = fs.statSync(join(dir, "out/d/big"));
      expect([mode & 0o100, mtimeMs]).toEqual([0o100, 1e12 + 250]);
    });
  }

  test(`a pipe and a text go from ${direction}`, async ({ run }) => {
    const input = Buffer.from("a\0\x1b\r\n\xff".repeat(100_000), "latin1");
    const toStdout = ["--yes", "--stdout"];
    const sender = { ...runtimes.sender, input };
    const piped = await transfer(run, ["-"], toStdout, { ...runtimes, sender });
    expect(piped.receiver.stdout.equals(input)).toBe(true);
    const told = await transfer(run, ["--text", "- één\n"], toStdout, runtimes);
    expect(told.receiver.stdout.toString()).toBe("- één\n");
  });

  test(`a transfer from ${direction} resumes with the runtimes swapped`, async ({ run, dir }) => {
    makeTree(dir, { "in/d/a": "old" });
    await writeNoise(join(dir, "in/d/big"), 20 * MB);
    const swapped = { sender: runtimes.receiver, receiver: runtimes.sender };
    const first = await startTransfer(run, ["in/d", "--limit", "1M"], INTO_OUT, runtimes);
    const { bytes } = await first.sender.event("progress", ({ bytes }) => bytes > MB);

    // Each runtime respects the other's claim on the partial files.
    const beside = await transfer(run, ["in/d"], INTO_OUT, swapped);
    expect(beside.done.transferredBytes).toBe(20 * MB + 3);
    fs.rmSync(join(dir, "out/d (1)"), { recursive: true });
    await Promise.all([first.receiver.kill(), first.sender.kill()]);

    makeTree(dir, { "in/d/a": "newer" });
    const overwriting = [...INTO_OUT, "--on-conflict", "overwrite"];
    const { done } = await transfer(run, ["in/d"], overwriting, swapped);
    expect(done.transferredBytes).toBeLessThanOrEqual(20 * MB - bytes + 10);
    expect(readTree(join(dir, "out"))).toEqual(readTree(join(dir, "in")));
  });
}

test("both runtimes give the same events and the same words", async ({ run, dir }) => {
  makeTree(dir, { "d/a": "a", "d/up": "-> ../..", ".hidden": "b" });
  const observe = async (native: boolean, json: boolean) => {
    fs.rmSync(join(dir, "out"), { recursive: true, force: true });
    const sender = run(["send", "d", ".hidden", "--path", "relay"], { native, json });
    const code = () => /\d+(-[a-z]+){3}/.exec(sender.stdout.toString())?.[0];
    await expect.poll(code).toBeDefined();
    const receiver = run(["receive", code(), ...INTO_OUT], { native, json });
    await Promise.all([sender.expectStatus(5), receiver.expectStatus(5)]);
    // How often progress and stalls are reported depends on the machine's load, and each
    // code has its own fingerprint.
    const isSteady = (line: string) =>
      !/^\d+%|^Fingerprint|"(progress|stalled|resumed)"/.test(line);
    const fieldsOf = (event) => `"${event.event}" ${Object.keys(event).sort()}`;
    const linesOf = (text: string) => text.replaceAll("skybridge-peer", "skybridge").split("\n");
    return [sender, receiver].map((side) =>
      (json ? side.events().map(fieldsOf) : linesOf(side.stderr)).filter(isSteady),
    );
  };
  for (const json of [true, false]) {
    expect(await observe(true, json)).toEqual(await observe(false, json));
  }
});

test("both runtimes take the same flags", async ({ run }) => {
  const flagsOf = async (command: string, native: boolean) => {
    const help = run([command, "--help"], { native });
    await help.expectStatus(0);
    const flags = help.stdout.toString().match(/(?<=^ {2}(-\w, | {4})?)--[a-z-]+/gm);
    return flags.filter((flag) => flag !== "--version").sort();
  };
  for (const command of ["send", "receive"]) {
    expect(await flagsOf(command, true)).toEqual(await flagsOf(command, false));
  }
});

test("a file goes to Chromium and back over WebRTC", async ({ run, dir, open }) => {
  needsWebRtc();
  const hash = await writeNoise(join(dir, "data.bin"), 8 * MB);
  const sender = run(["send", "data.bin", "--path", "webrtc"], NATIVE);
  const page = await open({ link: (await sender.event("code")).link });
  expect(await hashDownload(await accept(page))).toBe(hash);
  await sender.expectStatus(0);

  const { code } = await offerFiles(page, join(dir, "data.bin"));
  const receiver = run(["receive", code, ...INTO_OUT, "--path", "webrtc"], NATIVE);
  await receiver.expectStatus(0);
  await expectStage(page, "done");
  expect(await hashFile(join(dir, "out/data.bin"))).toBe(hash);
  for (const side of [sender, receiver]) expect((await side.event("done")).path).toBe("webrtc");
});

for (const signal of ["SIGINT", "SIGTERM"] as const) {
  test(`${signal} is told to the peer, and ends a relay of our own`, async ({ run, dir }) => {
    await writeNoise(join(dir, "big"), 10 * MB);
    const sender = run(["send", "big", "--limit", "100k"], { native: true, relay: null });
    const { link } = await sender.event("code");
    const receiver = run(["receive", link, ...INTO_OUT], { relay: null });
    await receiver.event("progress");
    sender.kill(signal);
    await sender.expectStatus(1, "cancelled");
    expect((await receiver.event("error")).message).toMatch(/cancel/i);
    await expect(fetch(link)).rejects.toThrow();
  });
}

test("a relay of our own does not outlive a kill", async ({ run }) => {
  const sender = run(["send", "--text", "hello"], { native: true, relay: null });
  const { link } = await sender.event("code");
  const isUp = () => fetch(link).then(Boolean, () => false);
  expect(await isUp()).toBe(true);
  await sender.kill();
  await expect.poll(isUp).toBe(false);
});

test("a relay over TLS is used only if its certificate is trusted", async ({ run, dir }) => {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=relay";
  const extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false";
  const args = `${request} ${extensions} -keyout key -out cert`.split(" ");
  execFileSync("openssl", args, { cwd: dir, stdio: "ignore" });
  const [cert, key] = ["cert", "key"].map((name) => fs.readFileSync(join(dir, name), "utf8"));
  const relay = await startRelay({ tls: { cert, key } });
  try {
    const wary = run(["send", "cert"], { native: true, relay: relay.url });
    await wary.expectStatus(4, "relayUnreachable");
    expect((await wary.event("error")).message).toContain("certificate");

    const trusting = { native: true, relay: relay.url, env: { SSL_CERT_FILE: join(dir, "cert") } };
    await transfer(run, ["cert"], INTO_OUT, { sender: trusting, receiver: trusting });
    expect(fs.readFileSync(join(dir, "out/cert"), "utf8")).toBe(cert);
  } finally {
    await relay.close();
  }
});

test("a folder swapped for a link during a transfer is not written through", async ({
  run,
  dir,
}) => {
  makeTree(dir, { "out/d/": "", "elsewhere/": "" });
  await writeNoise(join(dir, "d/big"), 2 * MB);
  const merge = [...INTO_OUT, "--on-conflict", "overwrite"];
  const sending = await startTransfer(run, ["d", "--limit", "500k"], merge, BOTH_NATIVE);
  await sending.receiver.event("progress", ({ bytes }) => bytes > 0);
  fs.rmdirSync(join(dir, "out/d"));
  makeTree(dir, { "out/d": "-> ../elsewhere" });
  await sending.expectStatus(5, "storage");
  expect(fs.readdirSync(join(dir, "elsewhere"))).toEqual([]);
});
