import * as fs from "node:fs";
import { join } from "node:path";
import { expect, hashFile, test, writeNoise } from "./support/fixtures.ts";
import { mountPrivately } from "./support/mounts.ts";
import { INTO_OUT, startTransfer, transfer } from "./support/transfer.ts";
import { makeTree, readTree } from "./support/tree.ts";

const MB = 1_000_000;

for (const victim of ["sender", "receiver"]) {
  test(`after the ${victim} is killed, a new code moves only what is missing`, async ({
    run,
    dir,
  }) => {
    makeTree(dir, { "in/d/a": "old", "in/d/b": "gone" });
    await writeNoise(join(dir, "in/d/big"), 30 * MB);
    const first = await startTransfer(run, ["in/d", "--limit", "3M"]);
    const { bytes } = await first.sender.event("progress", ({ bytes }) => bytes > 3 * MB);
    await first[victim].kill();
    await Promise.all([first.sender.kill("SIGTERM"), first.receiver.kill("SIGTERM")]);
    expect(fs.existsSync(join(dir, "out/d/big"))).toBe(false);

    makeTree(dir, { "in/d/a": "new" });
    fs.rmSync(join(dir, "in/d/b"));
    const { done, receiver } = await transfer(run, ["in/d"]);
    const saved = { "d/a": "old", "d/a (1)": "new", "d/b": "gone" };
    expect(readTree(join(dir, "out"))).toEqual({ ...readTree(join(dir, "in")), ...saved });
    expect(done.transferredBytes).toBeLessThanOrEqual(30 * MB - bytes + 10);
    expect(await receiver.event("plan")).toMatchObject({
      resumes: true,
      conflicts: [{ name: "d" }],
    });
  });
}

test("a folder sent again moves only the files that differ", async ({ run, dir }) => {
  makeTree(dir, { "in/d/note": "one" });
  await writeNoise(join(dir, "in/d/big"), 2 * MB);
  await transfer(run, ["in/d"]);
  makeTree(dir, { "in/d/note": "two" });
  const { done } = await transfer(run, ["in/d"], [...INTO_OUT, "--on-conflict", "overwrite"]);
  expect(done).toMatchObject({ files: 2, bytes: 2 * MB + 3, transferredBytes: 3 });
  expect(readTree(join(dir, "out"))).toEqual(readTree(join(dir, "in")));
});

test("two transfers do not share one partial file", async ({ run, dir }) => {
  const hash = await writeNoise(join(dir, "big"), 10 * MB);
  const first = await startTransfer(run, ["big", "--limit", "50k"]);
  await first.sender.event("progress");
  expect((await transfer(run, ["big"])).done.transferredBytes).toBe(10 * MB);
  expect(await hashFile(join(dir, "out/big"))).toBe(hash);
  expect(first.receiver.status).toBeUndefined();
});

test("offsets hold past 2 GiB and 4 GiB", async ({ run, dir }) => {
  const size = 2 ** 32 + 1;
  const markers = [0, 2 ** 31 - 2, 2 ** 32 - 3];
  const makeSparse = (path: string, length: number) => {
    const fd = fs.openSync(path, "w");
    for (const at of markers) fs.writeSync(fd, "MARK", at);
    fs.ftruncateSync(fd, length);
    fs.closeSync(fd);
  };
  makeSparse(join(dir, "huge"), size);
  const first = await startTransfer(run, ["huge", "--limit", "1k"]);
  await first.sender.event("progress", ({ bytes }) => bytes > 0);
  await Promise.all([first.sender.kill(), first.receiver.kill()]);

  // Standing in for the first 4 GiB spares the test writing them. Both sides still hash them.
  const partial = Object.keys(readTree(join(dir, "out"))).find((path) => /\/\w{32}$/.test(path));
  makeSparse(join(dir, "out", partial), 2 ** 32 - 1);
  const { done, receiver } = await transfer(run, ["huge"], [...INTO_OUT, "--ignore-free-space"]);
  expect(done).toMatchObject({ bytes: size, transferredBytes: 2 });
  const checks = receiver.events("progress").filter((at) => at.checkedBytes < at.checkTotal);
  expect(checks.length).toBeGreaterThan(1);

  const tail = Buffer.alloc(8);
  const fd = fs.openSync(join(dir, "out/huge"), "r");
  expect(tail.toString("ascii", 0, fs.readSync(fd, tail, 0, 8, 2 ** 32 - 3))).toBe("MARK");
  fs.closeSync(fd);
});

test("a full disk is named at both ends, and the transfer resumes", async ({ run, dir }) => {
  const hash = await writeNoise(join(dir, "big"), 8 * MB);
  makeTree(dir, { "disk/": "" });
  const disk = await mountPrivately(join(dir, "disk"), "-t tmpfs -o size=4m none");
  const out = join(disk.root, dir, "disk");
  try {
    await (await startTransfer(run, ["big"], ["-y", "-o", out])).expectStatus(5, "diskFull");
    expect(fs.readdirSync(out)).toEqual([]);

    const forced = await startTransfer(run, ["big"], ["-y", "-o", out, "--ignore-free-space"]);
    await forced.expectStatus(5, "diskFull");
    expect(fs.readdirSync(out)).not.toContain("big");

    await disk.mount("-o remount,size=9m none");
    const { done } = await transfer(run, ["big"], ["-y", "-o", out]);
    expect(done.transferredBytes).toBeLessThanOrEqual(4 * MB);
    expect(await hashFile(join(out, "big"))).toBe(hash);
  } finally {
    disk.unmount();
  }
});

test("a RAM disk that reports no size takes files, even inside the target", async ({
  run,
  dir,
}) => {
  makeTree(dir, { "d/file": "f", "d/link": "-> file", "out/d/": "" });
  const disk = await mountPrivately(join(dir, "out/d"), "-t ramfs none");
  const out = join(disk.root, dir, "out");
  try {
    await transfer(run, ["d"], ["-y", "-o", out, "--on-conflict", "skip"]);
    await transfer(run, ["d/file"], ["-y", "-o", join(out, "d")]);
    expect(readTree(out)).toEqual({ "d/file": "f", "d/link": "-> file", "d/file (1)": "f" });
  } finally {
    disk.unmount();
  }
});
