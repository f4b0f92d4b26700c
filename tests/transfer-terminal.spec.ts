// `send` and `receive` as a person meets them, on a pseudo-terminal.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test, writeNoise } from "./support/fixtures.ts";
import { INTO_OUT, runInTerminal } from "./support/transfer.ts";
import { makeTree, readTree } from "./support/tree.ts";

const CODE_PROMPT = "Code or link";
const ERASE_LINE = "\x15";

test("the prompt catches a slip, completes words and keeps the code out of argv", async ({
  run,
  dir,
}) => {
  makeTree(dir, { "in/a": "new", "in/.env": "secret", "out/a": "old" });
  const sender = run(["send", "in/a", "in/.env"]);
  const { code } = await sender.event("code");
  const [number, first, ...rest] = code.split("-");

  const { cli, answer, see } = runInTerminal(run, ["receive", "--out", "out"]);
  await answer(CODE_PROMPT, `${number}-canv`);
  await answer("canv", "\t");
  await answer("as-", `${ERASE_LINE}${number}-${first}q-${rest.join("-")}\r`);
  await see(`"${first}"`);
  await answer(CODE_PROMPT, `${ERASE_LINE}${code.toUpperCase().replaceAll("-", " ")}\r`);
  await see("offers 2 files (9 B):\r\n  .env\r\n  a\r\n");
  const argv = execFileSync("ps", ["-o", "args=", "--ppid", String(cli.child.pid)]).toString();
  expect(argv.trim()).toMatch(/receive --out out$/);

  await answer("Accept?", "\r");
  await answer("Accept?", "y\r");
  await answer("(o)verwrite?", "o\r");
  await answer("Save them too?", "y\r");
  await Promise.all([cli.expectStatus(0), sender.expectStatus(0)]);
  expect(readTree(join(dir, "out"))).toEqual(readTree(join(dir, "in")));
});

test("control sequences in a name, a text or a file never reach the terminal", async ({
  run,
  dir,
}) => {
  const hostile = "x\x1b[2J\x1b]52;c;QQ==\x07\u009b\u202ey";
  makeTree(dir, { [hostile]: hostile });
  for (const [send, receive] of [
    [[hostile], INTO_OUT],
    [[hostile], ["--yes", "--stdout"]],
    [["--text", hostile], ["--yes"]],
  ]) {
    const { code } = await run(["send", ...send]).event("code");
    const { cli, screen } = runInTerminal(run, ["receive", ...receive], { SKYBRIDGE_CODE: code });
    await cli.expectStatus(0);
    expect(screen()).toContain("x\\u{1b}[2J");
    for (const control of ["\x1b[2J", "\x1b]", "\x07", "\u009b", "\u202e"]) {
      expect(screen()).not.toContain(control);
    }
  }
});

test("a receiver that leaves at the question is reported, and its code is spent", async ({
  run,
  dir,
}) => {
  makeTree(dir, { a: "a" });
  const sender = run(["send", "a"]);
  const { code } = await sender.event("code");
  const { cli, answer } = runInTerminal(run, ["receive", code]);
  await sender.event("offered");
  await answer("Accept?", "\x03");
  await cli.expectStatus(1);
  expect(await sender.exited).not.toBe(0);
  expect(sender.events().map(({ event }) => event)).toEqual(
    expect.arrayContaining(["peerJoined", "offered", "error"]),
  );
  await run(["receive", code, "--yes"]).expectStatus(3, "codeNotFound");
});

test("a sender that leaves withdraws the question", async ({ run, dir }) => {
  makeTree(dir, { a: "a" });
  const sender = run(["send", "a"]);
  const { cli, see } = runInTerminal(run, ["receive", (await sender.event("code")).code]);
  await see("Accept?");
  await sender.kill("SIGINT");
  await see("Error:");
  expect(await cli.exited).not.toBe(0);
});

test("a sender copies its link, draws a bar, obeys NO_COLOR and stops at Ctrl-C", async ({
  run,
  dir,
}) => {
  await writeNoise(join(dir, "big"), 20_000_000);
  makeTree(dir, { "bin/xclip": `#!/bin/sh\ncat > '${dir}/clipboard'` });
  fs.chmodSync(join(dir, "bin/xclip"), 0o755);
  const env = { NO_COLOR: "1", DISPLAY: "mock", PATH: `${dir}/bin:${process.env.PATH}` };
  const { cli, see, answer, screen } = runInTerminal(run, ["send", "big", "--limit", "200k"], env);
  await see("The link is on the clipboard.");

  const receiver = run(["receive", fs.readFileSync(join(dir, "clipboard"), "utf8"), ...INTO_OUT]);
  await answer(" left  over ", "\x03");
  await cli.expectStatus(1);
  expect(await receiver.exited).not.toBe(0);
  expect(screen()).toMatch(/░ {2}\d+% {2}.* of 20\.0 MB {2}.*B\/s/);
  expect(screen().replaceAll("\x1b[K", "").replaceAll("\x1b[2K", "")).not.toContain("\x1b");
});

test("bash completes commands, flags and their values", async ({ run }) => {
  const script = run(["completion", "bash"], { json: false });
  await script.expectStatus(0);
  const [, completer, program] = /^\s*complete .*-F (\S+) .*?(\S+)$/m.exec(`${script.stdout}`);
  const complete = (line: string) => {
    const words = [program, ...line.split(" ")];
    const call = `${completer} ${program} ${words.at(-1)} ${words.at(-2)}`;
    const state = `COMP_WORDS=(${words.join(" ")}); COMP_CWORD=${words.length - 1}`;
    const input = `${script.stdout}\n${state}; ${call}; echo "\${COMPREPLY[*]}"`;
    return execFileSync("bash", { input }).toString().trim();
  };
  expect(complete("rec")).toBe("receive");
  expect(complete("--json send --git")).toBe("--gitignore");
  expect(complete("receive --on-conflict o")).toBe("overwrite");
  expect(complete("send re")).toBe("");
});
