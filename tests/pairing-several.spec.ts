// One send to several paired devices, and what a listener does with a text.

import * as fs from "node:fs";
import { join } from "node:path";
import { ROOT } from "./support/cli.ts";
import { expect, hashFile, test, writeNoise } from "./support/fixtures.ts";
import { Device, RUNTIMES } from "./support/pairing.ts";
import { readTree } from "./support/tree.ts";

for (const { runtime, native } of RUNTIMES) {
  test(`${runtime} sends files and a pipe to each device, whichever fails`, async ({
    run,
    dir,
    relay,
  }) => {
    const [me, a, b] = ["me", "a", "b"].map((name) => new Device({ run, dir }, name, { native }));
    await a.trust(me);
    await b.trust(me);
    await Promise.all([a.listen(), b.listen()]);
    const hash = await writeNoise(join(dir, "file"), 3_000_000);
    const reported = (cli, name) => cli.events(name).map(({ device }) => device ?? "all");

    const files = me.run("send", "file", "--to", "a", "--to", "b", "--to", "a");
    await files.expectStatus(0);
    expect(reported(files, "done").sort()).toEqual(["a", "b"]);

    const input = fs.readFileSync(join(dir, "file"));
    const flags = ["--to", "a", "--to", "nobody", "--to", "b"];
    const pipe = run(["send", "-", ...flags], { home: "home-me", native, input });
    await pipe.expectStatus(2);
    expect(reported(pipe, "done").sort()).toEqual(["a", "b"]);
    expect(reported(pipe, "error")).toEqual(["nobody", "all"]);
    expect(pipe.events("error")[1].message).toContain('2 of 3 devices, but not to "nobody"');
    for (const path of [a, b].flatMap(({ inbox }) => [`${inbox}/file`, `${inbox}/stdin`])) {
      expect(await hashFile(path)).toBe(hash);
    }
    if (native) return;

    const { send } = await import(join(ROOT, "dist/sdk-node.mjs"));
    const endings: string[] = [];
    const onEvent = ({ type, to }) => /delivered|failed/.test(type) && endings.push(type + to);
    const options = { relay, path: "relay", home: me.home, onEvent };
    const delivered = await send({ text: "hello" }, { ...options, to: ["b", "a"] });
    expect(delivered).toMatchObject([{ to: "b", bytes: 5 }, { to: "a" }]);
    endings.length = 0;
    const stream = new Blob([input]).stream();
    const sending = send({ name: "sdk", stream }, { ...options, to: ["?", "a"] });
    await expect(sending).rejects.toMatchObject({ code: "unknownDevice" });
    expect(endings).toEqual(["failed?", "delivereda"]);
    expect(await hashFile(join(a.inbox, "sdk"))).toBe(hash);
  });

  test(`a listener in ${runtime} saves each text, over no other file`, async ({ run, dir }) => {
    const [me, desk] = ["me", "desk"].map((name) => new Device({ run, dir }, name, { native }));
    await desk.trust(me);
    const listener = await desk.listen();
    const send = (text: string) => me.run("send", "--text", text, "--to", "desk");
    await send("one\r\n").expectStatus(0);
    await send("twö").expectStatus(0);
    expect(readTree(desk.inbox)).toEqual({ "text.txt": "one\r\n", "text (1).txt": "twö" });
    expect(listener.events("text").map(({ file }) => file)).toEqual(["text.txt", "text (1).txt"]);

    fs.rmSync(desk.inbox, { recursive: true });
    fs.writeFileSync(desk.inbox, "");
    await send("lost").expectStatus(5, "storage");
  });

  test(`a text that ${runtime} has saved but cannot print has arrived`, async ({ run, dir }) => {
    const [me, desk] = ["me", "desk"].map((name) => new Device({ run, dir }, name, { native }));
    await desk.trust(me);
    const listener = run(["listen", "--out", desk.inbox], {
      home: "home-desk",
      native,
      json: false,
    });
    listener.child.stdout.destroy();
    await expect.poll(() => listener.stderr).toContain("Listening");
    await me.run("send", "--text", "one", "--to", "desk").expectStatus(0);
    expect(readTree(desk.inbox)).toEqual({ "text.txt": "one" });
  });
}

test("the SDK refuses an option or a field that it does not know", async () => {
  const { send, receive, pair, connect } = await import(join(ROOT, "dist/sdk-node.mjs"));
  const relay = "http://127.0.0.1:1";
  for (const call of [
    () => send({ text: "a" }, { relay, polcy: "strict" }),
    () => send({ paths: ["."], gitignore: true }, { relay }),
    () => send({ text: "a" }, { relay, accept: () => true }),
    () => send({ text: "a" }, { relay, to: [] }),
    () => send({ text: "a" }, { relay, to: [undefined] }),
    () => receive("x", { relay, overwrite: true }),
    () => pair({ relay: [relay, relay] }),
    () => connect({ relay, timeout: 1 }),
  ]) {
    await expect(call(), String(call)).rejects.toMatchObject({ code: "usage" });
  }
});
