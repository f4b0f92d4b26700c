import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startRelay } from "../relay/src/node/index.ts";
import { expect, test } from "./support/fixtures.ts";

const SEND = ["send", "--text", "hello"];
/** An empty variable counts as unset. */
const STORED = { home: "home", env: { SKYBRIDGE_RELAY: "" } };

async function store(dir: string, text: string) {
  await mkdir(join(dir, "home"), { recursive: true });
  await writeFile(join(dir, "home/settings.conf"), text);
}

test("a mistake stops a command, and is named by its line", async ({ run, dir, nodeRelay }) => {
  await store(dir, `relay = ${nodeRelay}\r\n\r\npolcy = strict\r\n`);
  const sender = run(SEND, STORED);
  await sender.expectStatus(2, "usage");
  expect((await sender.event("error")).message).toMatch(/settings\.conf: Line 3: "polcy"/);
});

test("flags beat variables, which beat settings", async ({ run, dir, nodeRelay }) => {
  await store(dir, `relay = ${nodeRelay}\npage = https://stored.test/\nname = Zoë`);
  const variable = { ...STORED, env: { ...STORED.env, SKYBRIDGE_PAGE: "https://variable.test/" } };
  const senders = {
    stored: run(SEND, STORED),
    variable: run(SEND, variable),
    flag: run([...SEND, "--page", "https://flag.test/"], variable),
  };
  for (const [host, sender] of Object.entries(senders)) {
    const { code, link } = await sender.event("code");
    const secret = /&secret=([0-9a-f]{64})/.exec(link)?.[1];
    expect(link).toBe(`https://${host}.test/#${code}&secret=${secret}&relay=${nodeRelay}/`);
  }
  const { code } = await senders.stored.event("code");
  const receiver = run(["receive", "--yes", code], { relay: nodeRelay });
  expect(await receiver.event("connected")).toMatchObject({ peerName: "Zoë" });
});

test("a link beats a stored relay, but not a variable", async ({ run, dir, nodeRelay }) => {
  await store(dir, `relay = ${nodeRelay}`);
  const { link } = await run(SEND).event("code");
  const forced = run(["receive", "--yes", link], { relay: nodeRelay });
  await forced.expectStatus(3, "codeNotFound");
  expect(forced.transcript()).toContain("The link names another relay");
  await run(["receive", "--yes", link], STORED).expectStatus(0);
});

test("a code outlives a restart of the relay", async ({ run }) => {
  const first = await startRelay();
  const sender = run(SEND, { relay: first.url });
  const { code } = await sender.event("code");
  await first.close();
  await sender.event("stalled");
  const second = await startRelay({ port: first.port });
  await sender.event("resumed");
  await run(["receive", "--yes", code], { relay: second.url })
    .expectStatus(0)
    .finally(second.close);
});
