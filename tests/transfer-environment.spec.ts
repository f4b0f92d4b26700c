// Under nohup, cron, systemd and containers: with no terminal, and whatever else is lacking.

import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, IS_ISOLATED, test } from "./support/fixtures.ts";

const SEND = ["send", "f"];
const RECEIVE = ["receive", "--yes", "--out", "out"];
const quoted = (words: string[]) => words.map((word) => `'${word}'`).join(" ");
const read = (path: string) => (existsSync(path) ? readFileSync(path, "utf8") : "");

async function connected(url: string) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  await once(socket, "connect");
  return socket;
}

test.beforeEach(({ dir }) => writeFile(join(dir, "f"), "hello"));

/** Types `line` at a shell in a terminal, with JOB standing for a command whose status is kept. */
function inTerminal(run, dir: string, args: string[], line: string, options = {}) {
  let job = "";
  const wrap = (command: string[]) => {
    // The trap keeps this shell alive, and is not inherited. Under nohup it has no effect.
    job = quoted(["sh", "-c", 'trap : HUP; "$@"; echo $? >status', "-", ...command]);
    return ["script", "--quiet", "--flush", "--command", "bash --norc -i", "/dev/null"];
  };
  const terminal = run(args, { wrap, input: null, ...options });
  const type = (text: string) => terminal.child.stdin.write(text);
  type(`${line.replace("JOB", () => job)}\n`);
  const output = () => `${terminal.stdout}${read(join(dir, "nohup.out"))}`;
  return {
    type,
    output,
    async event(name: string) {
      const find = () => new RegExp(`\\{"event":"${name}".*\\}`).exec(output())?.[0];
      await expect.poll(find, { message: name }).toBeDefined();
      return JSON.parse(find());
    },
    /** Resolves once the shell has passed the hang-up on to its jobs and gone. */
    async close() {
      type("echo $$ >shell\n");
      await expect.poll(() => read(join(dir, "shell"))).toMatch(/\n/);
      const stat = `/proc/${read(join(dir, "shell")).trim()}/stat`;
      await terminal.kill();
      await expect.poll(() => read(stat)).toMatch(/^$|\) Z /);
    },
    expectStatus: (status: number) =>
      expect.poll(() => read(join(dir, "status"))).toBe(`${status}\n`),
  };
}

for (const [how, line] of [
  ["under nohup", "nohup JOB &"],
  ["that is disowned", "JOB & disown"],
]) {
  test(`a sender ${how} outlives its terminal`, async ({ run, dir }) => {
    const terminal = inTerminal(run, dir, SEND, line);
    const { code } = await terminal.event("code");
    await terminal.close();
    await run([...RECEIVE, code]).expectStatus(0);
    await terminal.expectStatus(0);
    expect(read(join(dir, "out/f"))).toBe("hello");
  });
}

test("any other sender is cancelled when its terminal closes", async ({ run, dir }) => {
  const terminal = inTerminal(run, dir, SEND, "JOB &");
  await terminal.event("code");
  await terminal.close();
  await terminal.expectStatus(1);
});

for (const [args, ready] of [
  [["hop", "--port", "0"], "listening"],
  [["relay", "--port", "0"], "listening"],
  [["host", "--demo", "--yes"], "code"],
] as [string[], string][]) {
  test(`${args[0]} under nohup ends at a termination, and not before`, async ({ run, dir }) => {
    const options = args[0] === "relay" ? { native: false } : {};
    const terminal = inTerminal(run, dir, args, "nohup JOB & echo $! >job", options);
    const { url, code } = await terminal.event(ready);
    await terminal.close();
    const job = read(join(dir, "job")).trim();
    try {
      if (code) await run([...RECEIVE, code]).expectStatus(1, "purposeMismatch");
      else (await connected(url)).destroy();
      if (!code) expect(read(join(dir, "status"))).toBe("");
    } finally {
      const child = read(`/proc/${job}/task/${job}/children`).trim();
      if (child) process.kill(Number(child), "SIGTERM");
    }
    await expect.poll(() => read(join(dir, "status"))).not.toBe("");
  });
}

test("a receiver under nohup says that nobody can be asked", async ({ run, dir }) => {
  const { code } = await run(SEND).event("code");
  const terminal = inTerminal(run, dir, ["receive", code], "nohup JOB &");
  expect((await terminal.event("error")).message).toContain("--yes");
  await terminal.expectStatus(1);
});

test("a receiver that has been answered carries on in the background", async ({ run, dir }) => {
  const sender = run(["send", "-"], { input: null });
  const { code } = await sender.event("code");
  const terminal = inTerminal(run, dir, ["receive", code, "-o", "out"], "JOB", { json: false });
  await expect.poll(terminal.output).toContain("Accept");
  terminal.type("y\n");
  sender.child.stdin.write("first");
  await expect.poll(() => existsSync(join(dir, "out"))).toBe(true);
  terminal.type("\x1a");
  await expect.poll(terminal.output).toContain("Stopped");
  terminal.type("bg\n");
  sender.child.stdin.end("last");
  await terminal.expectStatus(0);
});

test.describe("with namespaces", () => {
  test.skip(!IS_ISOLATED, "needs namespaces: see scripts/isolated.mjs");
  const shell = (script: string) => ["sh", "-ec", `${script}; exec "$@"`, "-"];
  const hidden = (file: string) => `mount --bind /dev/null ${file}`;

  // biome-ignore format: a table
  const LACKS: Record<string, string[]> = {
    "no variables, passwd entry or hosts file":
      ["unshare", "-m", ...shell(`${hidden("/etc/passwd")}; ${hidden("/etc/hosts")}; ${hidden("/etc/nsswitch.conf")}`), "env", "-i"],
    "an empty HOME and no passwd entry":
      ["unshare", "-m", ...shell(`${hidden("/etc/passwd")}; ${hidden("/etc/nsswitch.conf")}`), "env", "-i", "HOME="],
    "a read-only home": ["unshare", "-m", ...shell("mount -t tmpfs -o ro none ro"), "env", "SKYBRIDGE_HOME=ro/home"],
    "no host name": ["unshare", "-u", ...shell("echo >/proc/sys/kernel/hostname")],
    "no parent, as PID 1": ["unshare", "--pid", "--kill-child", "--mount-proc"],
    "no standard input": shell("exec <&-"),
  };

  for (const [lack, prefix] of Object.entries(LACKS)) {
    test(`a file crosses with ${lack}`, async ({ run, dir, nodeRelay }) => {
      const isRealRoot = /^\s*0\s+0\s+4294967295/.test(read("/proc/self/uid_map"));
      test.skip(lack === "no host name" && !isRealRoot, "only root can empty the host name");
      await mkdir(join(dir, "ro"));
      const relay = ["--relay", nodeRelay.replace("127.0.0.1", "localhost")];
      const options = { wrap: (command: string[]) => [...prefix, ...command], home: "home" };
      const sender = run([...SEND, ...relay], options);
      const receiver = run([...RECEIVE, ...relay, (await sender.event("code")).code], options);
      await Promise.all([sender.expectStatus(0), receiver.expectStatus(0)]);
      expect(read(join(dir, "out/f"))).toBe("hello");
      expect(receiver.events("connected")[0].peerName).not.toBe("");
      expect(readdirSync(dir)).not.toContain(".config");
    });
  }

  test("as PID 1, a termination is obeyed", async ({ run }) => {
    const wrap = (command: string[]) => ["unshare", "--pid", "--kill-child", ...command];
    const sender = run(SEND, { wrap });
    await sender.event("code");
    const { pid } = sender.child;
    process.kill(Number(read(`/proc/${pid}/task/${pid}/children`)), "SIGTERM");
    await sender.expectStatus(1, "cancelled");
  });

  for (const [relay, args] of [
    ["http://localhost:9", SEND],
    [null, SEND],
    [null, [...RECEIVE, "108-maple-orbit-canvas"]],
  ] as [string | null, string[]][]) {
    test(`with no network interface, ${args[0]} at ${relay} says so`, async ({ run }) => {
      const wrap = (command: string[]) => ["unshare", "--net", ...command];
      await run(args, { wrap, relay }).expectStatus(4, "relayUnreachable");
    });
  }
});

test("a receiver works with every standard stream closed", async ({ run, dir }) => {
  const { code } = await run(SEND).event("code");
  const wrap = (command: string[]) => ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "-", ...command];
  await run([...RECEIVE, code], { wrap, json: false }).expectStatus(0);
  expect(read(join(dir, "out/f"))).toBe("hello");
});
