import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startRelay } from "../relay/src/node/index.ts";
import { expect, test } from "./support/fixtures.ts";

const SEND = ["send", "--text", "hello"];
const FIXTURE = join(import.meta.dirname, "fixtures/settings-v1.conf");
/** An empty variable counts as unset. */
const STORED = { home: "home", env: { SKYBRIDGE_RELAY: "" } };
/** Only the Node command line changes settings. */
const CONFIG = { ...STORED, native: false };

async function store(dir: string, text: string) {
  await mkdir(join(dir, "home"), { recursive: true });
  await writeFile(join(dir, "home/settings.conf"), text);
}

test("config changes a hand-edited file, and hides a relay's secret", async ({ run, dir }) => {
  await store(dir, `\ufeff${(await readFile(FIXTURE, "utf8")).replaceAll("\n", "\r\n\r\n")}`);
  await run(["config", "set", "policy", "default"], CONFIG).expectStatus(0);
  await run(["config", "unset", "ca"], CONFIG).expectStatus(0);
  await run(["config", "set", "relay", "nowhere"], CONFIG).expectStatus(2, "usage");

  const list = run(["config", "list"], CONFIG);
  await list.expectStatus(0);
  expect(Object.fromEntries(list.events().map(({ key, value }) => [key, value]))).toEqual({
    relay: "https://relay.example.org/?access=…",
    page: "https://page.example.org/app/",
    name: "Zoë #2",
    policy: "default",
  });
  const { value } = await run(["config", "get", "relay"], CONFIG).event("setting");
  expect(value).toBe("https://relay.example.org/?access=0pen");
});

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
