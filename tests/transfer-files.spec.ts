// What `send` and `receive` do with real files. The rules themselves are tested in crates/core/transfer.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, hashFile, test, writeNoise } from "./support/fixtures.ts";
import { INTO_OUT, startTransfer, transfer } from "./support/transfer.ts";
import { makeTree, readTree } from "./support/tree.ts";

test("a tree arrives with its odd names, empty things, times and modes", async ({ run, dir }) => {
  const names = [
    "-rf",
    " a ",
    "A",
    "a",
    "\u00e9",
    "e\u0301",
    "日本語",
    "a\\b",
    "a\nb",
    "x".repeat(255),
  ];
  makeTree(join(dir, "in"), {
    ...Object.fromEntries(names.map((name) => [`d/${name}`, name.slice(0, 9)])),
    ...Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d/many/${n}`, "x".repeat(n)])),
    "d/hollow/inner/": "",
    empty: "",
    run: "#!/bin/sh",
  });
  await writeNoise(join(dir, "in/d/big"), 3_000_001);
  const date = new Date("2001-02-03T04:05:06.789Z");
  fs.chmodSync(join(dir, "in/run"), 0o4755);
  for (const path of ["in/run", "in/d/hollow"]) fs.utimesSync(join(dir, path), date, date);

  const { done, receiver } = await transfer(
    run,
    ["in/d/", "in/empty", "in/run"],
    ["-y", "-o", "out/new"],
  );
  expect(readTree(join(dir, "out/new"))).toEqual(readTree(join(dir, "in")));
  expect(done.files).toBe(Object.keys(readTree(join(dir, "in"))).length - 1);
  expect(receiver.events("progress").at(-1)).toMatchObject({
    bytes: done.bytes,
    total: done.bytes,
  });
  expect(fs.statSync(join(dir, "out/new/run")).mode & 0o7700).toBe(0o700);
  for (const path of ["run", "d/hollow"])
    expect(fs.statSync(join(dir, "out/new", path)).mtime).toEqual(date);
});

test("names that are not UTF-8 arrive apart, renamed and listed", async ({ run, dir }) => {
  test.skip(process.platform !== "linux", "only Linux has such names");
  makeTree(dir, { "d/": "" });
  for (const name of ["\xe8", "\xe9"]) {
    fs.writeFileSync(Buffer.concat([Buffer.from(`${dir}/d/`), Buffer.from(name, "latin1")]), name);
  }
  const { sender } = await transfer(run, ["d"]);
  expect(readTree(join(dir, "out"))).toEqual({ "d/%E8": "è", "d/%E9": "é" });
  expect(sender.events("notice")).toMatchObject([{ kind: "renamed" }, { kind: "renamed" }]);
});

test("links follow the stated policy, and a pipe is skipped", async ({ run, dir }) => {
  const inside = { "d/file": "f", "d/in": "-> file", "d/dangling": "-> gone", "d/loop": "-> ." };
  makeTree(dir, { ...inside, "d/out": "-> ../elsewhere", "elsewhere/x": "x" });
  execFileSync("mkfifo", [join(dir, "d/fifo")]);

  const { sender, receiver, expectStatus } = await startTransfer(run, ["d"]);
  await expectStatus(5, "storage");
  expect(readTree(join(dir, "out"))).toEqual(inside);
  for (const cli of [sender, receiver]) {
    expect(cli.events("notice")).toMatchObject([
      { kind: "skipped", path: "d/fifo" },
      { kind: "leftOut", path: "d/out" },
    ]);
  }

  await transfer(run, ["d", "--links", "keep"], ["-y", "-o", "kept"]);
  expect(readTree(join(dir, "kept"))).toEqual(inside);
  await transfer(run, ["d"], ["-y", "-o", "all", "--allow-outside-links"]);
  expect(readTree(join(dir, "all"))).toEqual({ ...inside, "d/out": "-> ../elsewhere" });

  await transfer(run, ["d", "--links", "follow"], ["-y", "-o", "followed"]);
  expect(readTree(join(dir, "followed"))).toEqual({ "d/file": "f", "d/in": "f", "d/out/x": "x" });
});

test("--yes overwrites nothing, merges nothing and takes no dotfile", async ({ run, dir }) => {
  makeTree(dir, {
    "in/photo.jpg": "new",
    "in/.bashrc": "new",
    "in/d/a": "new",
    "in/d/sub/b": "new",
  });
  const home = { "photo.jpg": "old", "d/a": "old", "d/sub": "-> ../../elsewhere" };
  makeTree(join(dir, "out"), home);
  makeTree(dir, { "elsewhere/": "" });
  const offered = ["in/photo.jpg", "in/.bashrc", "in/d"];

  await (await startTransfer(run, offered)).expectStatus(1, "declined");
  const kept = { ...home, "photo (1).jpg": "new", "d (1)/a": "new", "d (1)/sub/b": "new" };
  expect(readTree(join(dir, "out"))).toEqual(kept);

  await transfer(run, offered, [...INTO_OUT, "--on-conflict", "overwrite", "--allow-dotfiles"]);
  const replaced = { "photo.jpg": "new", ".bashrc": "new", "d/a": "new", "d/sub (1)/b": "new" };
  expect(readTree(join(dir, "out"))).toEqual({ ...kept, ...replaced });
  expect(readTree(join(dir, "elsewhere"))).toEqual({});
});

test("patterns come from flags, lists and .gitignore", async ({ run, dir }) => {
  const kept = { "p/.gitignore": "\ufeffbuild/\r\n\r\n", "p/src/a.rs": "a" };
  makeTree(dir, {
    ...kept,
    "p/build/x": "",
    "p/.git/HEAD": "",
    "p/a.mp4": "",
    "p/src/a.bak": "",
    list: "*.bak",
  });
  await transfer(run, ["p", "--gitignore", "--exclude", "*.mp4", "--exclude-from", "list"]);
  expect(readTree(join(dir, "out"))).toEqual(kept);
});

test("an unreadable file is named, the rest arrives, and both sides say so", async ({
  run,
  dir,
}) => {
  makeTree(dir, { "d/a": "a", "d/secret": "s" });
  fs.chmodSync(join(dir, "d/secret"), 0);
  const asMortal =
    process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
  const options = { sender: { wrap: (command) => [...asMortal, ...command] } };
  const { sender, receiver, expectStatus } = await startTransfer(run, ["d"], INTO_OUT, options);

  await expectStatus(5, "storage");
  expect(readTree(join(dir, "out"))).toEqual({ "d/a": "a" });
  for (const cli of [sender, receiver]) {
    expect((await cli.event("error")).message).toContain("d/secret (permission denied)");
    expect(cli.events("done")).toEqual([]);
  }
});

test("a file that changes while it is read is reported and not saved", async ({ run, dir }) => {
  await writeNoise(join(dir, "big"), 50_000_000);
  const { sender, expectStatus } = await startTransfer(run, ["big", "--limit", "500k"]);
  await sender.event("progress", ({ bytes }) => bytes > 0);
  fs.writeFileSync(join(dir, "big"), "edited", { flag: "r+" });
  await expectStatus(5, "storage");
  expect(readTree(join(dir, "out"))).toEqual({});
});

test("texts and pipes are exact, even when empty", async ({ run, dir }) => {
  const text = "a\x1b[2J\r\n\u009b\u202eb";
  const { receiver } = await transfer(run, ["--text", text], ["--yes"], {
    receiver: { json: false },
  });
  expect(receiver.stdout.toString()).toBe(text);

  const hash = await writeNoise(join(dir, "noise"), 2_000_000);
  for (const input of [fs.readFileSync(join(dir, "noise")), Buffer.alloc(0)]) {
    const { receiver, sender } = await transfer(run, ["-"], ["--yes", "--stdout"], {
      sender: { input },
    });
    expect(receiver.stdout.equals(input)).toBe(true);
    expect(receiver.stderr).toContain('"event":"done"');
    expect(sender.events("progress").at(-1)).toMatchObject({ bytes: input.length, total: null });
  }

  const input = fs.readFileSync(join(dir, "noise"));
  await transfer(run, ["-", "--name", "dump.sql"], INTO_OUT, { sender: { input } });
  expect(await hashFile(join(dir, "out/dump.sql"))).toBe(hash);
});

test("a reader that stops ends both sides with an error", async ({ run, dir }) => {
  await writeNoise(join(dir, "big"), 20_000_000);
  const wrap = (command) => [
    "bash",
    "-c",
    'set -o pipefail; "$@" | head -c 10 >/dev/null',
    "-",
    ...command,
  ];
  const { expectStatus } = await startTransfer(run, ["big"], ["--yes", "--stdout"], {
    receiver: { wrap },
  });
  await expectStatus(5, "storage");
});

test("bad arguments end a command before it shows or spends a code", async ({ run, dir }) => {
  makeTree(dir, { a: "a", list: "ok\n[oops\n" });
  const cases: [string[], number, string][] = [
    [["send", "a", "missing"], 5, "missing"],
    [["send", "a", "--exclude-from", "list"], 2, "list, line 2"],
    [["receive", "--out", "a/b"], 5, "a file is in the way"],
    [["receive"], 2, "SKYBRIDGE_CODE"],
  ];
  for (const [args, status, cause] of cases) {
    const cli = run(args);
    await cli.expectStatus(status);
    expect(cli.events()).toEqual([
      { event: "error", code: expect.any(String), message: expect.stringContaining(cause) },
    ]);
  }
});

test("without a terminal, an offer is declined unless an answer is piped in", async ({
  run,
  dir,
}) => {
  makeTree(dir, { a: "a" });
  for (const input of [null, "n\n"]) {
    const { expectStatus } = await startTransfer(run, ["a"], ["--out", "out"], {
      receiver: { input },
    });
    await expectStatus(1, "declined");
    expect(fs.existsSync(join(dir, "out"))).toBe(false);
  }
  await transfer(run, ["a"], ["--out", "out"], { receiver: { input: "y\n" } });
});
