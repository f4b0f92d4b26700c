// What a receiver's folder is spared: by other senders, by resumes, and by its own disk.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { which } from "../scripts/lib/programs.mjs";
import { expect, hashFile, test, writeNoise } from "./support/fixtures.ts";
import { mountPrivately } from "./support/mounts.ts";
import { Device } from "./support/pairing.ts";
import { INTO_OUT, startTransfer, transfer } from "./support/transfer.ts";
import { makeTree, readTree } from "./support/tree.ts";

const MB = 1_000_000;
const STAGING = ".skybridge-partial-";

const stagingIn = (out: string) => fs.readdirSync(out).filter((name) => name.startsWith(STAGING));

async function interrupt(sender, saved: string) {
  await sender.event("progress", ({ bytes }) => bytes > 100_000);
  await expect.poll(() => fs.existsSync(saved)).toBe(true);
  await sender.kill("SIGINT");
}

test("a listener keeps each device's unfinished folder apart, even of the same files", async ({
  run,
  dir,
}, { project }) => {
  const desk = new Device({ run, dir }, "desk", { native: project.name === "native" });
  const [one, two] = ["one", "two"].map((name) => new Device({ run, dir }, name));
  for (const device of [one, two]) await desk.trust(device);
  makeTree(dir, { "d/LICENSE": "MIT" });
  await writeNoise(join(dir, "d/big"), 4 * MB);
  const listener = await desk.listen();
  await interrupt(
    one.run("send", "d", "--to", "desk", "--limit", "500k"),
    join(desk.inbox, "d/LICENSE"),
  );
  await listener.event("error");
  const unfinished = readTree(desk.inbox);

  const second = two.run("send", "d", "--to", "desk");
  await second.expectStatus(0);
  expect(second.events("notice")).toMatchObject([{ kind: "renamed", path: "d", detail: "d (1)" }]);
  expect(readTree(desk.inbox)).toEqual({ ...unfinished, ...readTree(join(dir, "d"), "d (1)/") });

  const again = one.run("send", "d", "--to", "desk");
  expect((await again.event("done")).transferredBytes).toBeLessThan(4 * MB);
  await again.expectStatus(0);
  expect(fs.readdirSync(desk.inbox).sort()).toEqual(["d", "d (1)"]);
});

test("twelve devices send one name to a listener at once, and each learns what it became", async ({
  run,
  dir,
}, { project }) => {
  const native = project.name === "native";
  const desk = new Device({ run, dir }, "desk", { native });
  const devices = Array.from(
    { length: 12 },
    (_, at) => new Device({ run, dir }, `d${at}`, { native: true }),
  );
  await desk.trust(devices[0]);
  await Promise.all(devices.slice(1).map((device) => desk.trust(device)));
  const hashes = await Promise.all(
    devices.map(({ name }, at) => writeNoise(join(dir, name, "report.pdf"), 300_000, at)),
  );
  await desk.listen();
  const senders = devices.map((device) =>
    device.run("send", `${device.name}/report.pdf`, "--to", "desk", "--limit", "100k"),
  );
  for (const [at, sender] of senders.entries()) {
    await sender.expectStatus(0);
    const name = sender.events("notice")[0]?.detail ?? "report.pdf";
    expect(await hashFile(join(desk.inbox, name))).toBe(hashes[at]);
  }
  expect(fs.readdirSync(desk.inbox)).toHaveLength(12);
});

test("a stranger's folder that shares a file is not the unfinished one, which is private", async ({
  run,
  dir,
}) => {
  makeTree(dir, { "one/d/LICENSE": "MIT", "one/d/a": "one", "two/d/a": "two" });
  execFileSync("cp", ["-p", "one/d/LICENSE", "two/d"], { cwd: dir });
  await writeNoise(join(dir, "one/d/big"), 4 * MB);
  fs.chmodSync(join(dir, "one/d"), 0o700);
  const first = await startTransfer(run, ["one/d", "--limit", "500k"]);
  const out = join(dir, "out");
  await interrupt(first.sender, join(out, "d/a"));
  await first.receiver.exited;
  expect(fs.readdirSync(out).map((name) => fs.statSync(join(out, name)).mode & 0o777)).toEqual([
    0o700, 0o700,
  ]);
  const unfinished = readTree(out);

  await transfer(run, ["two/d"]);
  expect(readTree(out)).toEqual({ ...unfinished, "d (1)/LICENSE": "MIT", "d (1)/a": "two" });
  expect((await transfer(run, ["one/d"])).done.transferredBytes).toBeLessThan(4 * MB);
  expect(stagingIn(out)).toEqual([]);
  const modes = ["one/d/big", "out/d/big"].map((path) => fs.statSync(join(dir, path)).mode);
  expect(modes[1]).toBe(modes[0]);
});

test("a folder that has replaced the unfinished one is not merged into", async ({ run, dir }) => {
  makeTree(dir, { "in/d/a": "one" });
  await writeNoise(join(dir, "in/d/big"), 4 * MB);
  const first = await startTransfer(run, ["in/d", "--limit", "500k"]);
  const out = join(dir, "out");
  await interrupt(first.sender, join(out, "d/a"));
  await first.receiver.exited;
  test.skip(fs.statSync(out).birthtimeMs === 0, "needs a disk that records times of birth");
  fs.rmSync(join(out, "d"), { recursive: true });
  makeTree(out, { "d/mine": "mine" });

  expect((await transfer(run, ["in/d"])).done.transferredBytes).toBeLessThan(4 * MB);
  expect(readTree(out)).toEqual({ "d/mine": "mine", ...readTree(join(dir, "in/d"), "d (1)/") });
});

test("a file that is edited while its new version arrives stays", async ({ run, dir }) => {
  const hash = await writeNoise(join(dir, "doc"), MB);
  makeTree(dir, { "out/doc": "old" });
  const overwriting = [...INTO_OUT, "--on-conflict", "overwrite"];
  const { sender, expectStatus } = await startTransfer(
    run,
    ["doc", "--limit", "500k"],
    overwriting,
  );
  await sender.event("accepted");
  sender.child.kill("SIGSTOP");
  makeTree(dir, { "out/doc": "own" });
  sender.child.kill("SIGCONT");
  await expectStatus(0);
  expect(readTree(join(dir, "out"))).toEqual({ doc: "own", "doc (1)": hash });
});

test("the staging folders of version 1 resume, under a number too", async ({ run, dir }) => {
  const stored = JSON.parse(
    fs.readFileSync(join(import.meta.dirname, "fixtures/staging-v1.json"), "utf8"),
  );
  for (const [path, base64] of Object.entries(stored))
    makeTree(join(dir, "out"), { [path]: Buffer.from(base64, "base64") });
  const files = { "d/a": "one", "d/z": "z".repeat(40_000), lone: "l".repeat(40_000) };
  makeTree(join(dir, "in"), files);
  for (const path of Object.keys(files)) fs.utimesSync(join(dir, "in", path), 1e9, 1e9);
  fs.utimesSync(join(dir, "out/d (1)/a"), 1e9, 1e9);
  for (const name of ["d", "lone"]) {
    const { done, receiver } = await transfer(run, [`in/${name}`]);
    expect(done.transferredBytes).toBeLessThan(40_000);
    expect(await receiver.event("plan")).toMatchObject({ resumes: true });
  }
  const { "d/z": z, lone } = readTree(join(dir, "in"));
  expect(readTree(join(dir, "out"))).toEqual({
    "d/mine": "mine",
    "d (1)/a": "one",
    "d (1)/z": z,
    lone,
  });
});

test("a new folder is not the unfinished one, even with its inode", async ({ run, dir }) => {
  makeTree(dir, { "x/d/a": "one", "y/": "" });
  await writeNoise(join(dir, "x/d/big"), 4 * MB);
  const first = await startTransfer(run, ["x/d", "--limit", "500k"]);
  const out = join(dir, "out");
  await interrupt(first.sender, join(out, "d/a"));
  await first.receiver.exited;
  test.skip(fs.statSync(out).birthtimeMs === 0, "needs a disk that records times of birth");
  fs.rmSync(join(dir, "x/d"), { recursive: true });
  makeTree(dir, { "y/d/b": "two" });

  await transfer(run, ["y/d"]);
  expect(readTree(out)).toMatchObject({ "d/a": "one", "d (1)/b": "two" });
  expect(stagingIn(out)).toHaveLength(1);
});

test("a pipe clears away what a killed receiver has left of another", async ({ run, dir }) => {
  const endless = { input: null };
  const first = await startTransfer(run, ["-", "--name", "monday"], INTO_OUT, { sender: endless });
  first.sender.child.stdin.write(Buffer.alloc(MB));
  await first.sender.event("progress", ({ bytes }) => bytes > 0);
  await first.receiver.kill();
  expect(stagingIn(join(dir, "out"))).toHaveLength(1);

  await transfer(run, ["-", "--name", "tuesday"], INTO_OUT, { sender: { input: "dump" } });
  expect(fs.readdirSync(join(dir, "out"))).toEqual(["tuesday"]);
});

test("an endless pipe stops short of a full disk, and leaves nothing", async ({ run, dir }) => {
  makeTree(dir, { "disk/": "" });
  const disk = await mountPrivately(join(dir, "disk"), "-t tmpfs -o size=20m none");
  const out = join(disk.root, dir, "disk");
  const wrap = (command) => ["sh", "-c", 'exec "$@" </dev/zero', "-", ...command];
  try {
    const { receiver, expectStatus } = await startTransfer(run, ["-"], ["-y", "-o", out], {
      sender: { wrap },
    });
    await expectStatus(5, "diskFull");
    expect((await receiver.event("error")).message).toContain("reserve");
    expect(fs.readdirSync(out)).toEqual([]);
  } finally {
    disk.unmount();
  }
});

test("NTFS behind FUSE gets names that it takes, as the target or inside it", async ({
  run,
  dir,
}) => {
  test.skip(!which("mkntfs"), "needs ntfs-3g");
  const files = { "d/a": "1", "d/b 10:30.txt": "2", "d/q?/CON": "3", "d/z": "4", "d/link": "-> a" };
  makeTree(dir, { ...files, "out/d/": "", image: "" });
  fs.truncateSync(join(dir, "image"), 16 * MB);
  execFileSync(which("mkntfs"), ["-FQq", join(dir, "image")], { stdio: "ignore" });
  const disk = await mountPrivately(
    join(dir, "out/d"),
    `-t ntfs-3g -o windows_names '${join(dir, "image")}'`,
  );
  const out = join(disk.root, dir, "out");
  const saved = { a: "1", "b 10_30.txt": "2", "q_/_CON": "3", z: "4", link: "-> a" };
  try {
    await transfer(run, ["d"], ["-y", "-o", out, "--on-conflict", "skip"]);
    expect(readTree(join(out, "d"))).toEqual(saved);

    const update = ["-y", "-o", join(out, "d/in"), "--on-conflict", "overwrite"];
    expect((await transfer(run, ["d"], update)).sender.events("notice")).toHaveLength(3);
    makeTree(dir, { "d/b 10:30.txt": "new" });
    await transfer(run, ["d"], update);
    expect(readTree(join(out, "d/in/d"))).toEqual({ ...saved, "b 10_30.txt": "new" });
    expect(stagingIn(join(out, "d"))).toEqual([]);
  } finally {
    disk.unmount();
  }
});
