// Who sees a desktop and who works it: several viewers, paired devices, and links that drop.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { startRelay } from "../relay/src/node/index.ts";
import type { Cli } from "./support/cli.ts";
import { expectSamePixels, screenOf, test, view } from "./support/desktop.ts";
import { expect, PAGE_DIR } from "./support/fixtures.ts";
import { button, confirmPairing } from "./support/page.ts";
import { Device } from "./support/pairing.ts";

/** Types a command at the host, and returns the next event of that name. */
async function command(host: Cli, line: string, name: string) {
  const earlier = host.events(name).length;
  host.child.stdin.write(`${line}\n`);
  await expect.poll(() => host.events(name).length, { intervals: [10] }).toBeGreaterThan(earlier);
  return host.events(name)[earlier];
}

async function viewerLog(home: string) {
  const lines = (await readFile(join(home, "audit.jsonl"), "utf8")).trim().split("\n");
  const entries = lines.map((line) => JSON.parse(line)).filter(({ type }) => /^viewer/.test(type));
  return entries.map(({ type, detail = "" }) => `${type.slice("viewer".length)} ${detail}`.trim());
}

async function expectControl(page: Page, control: boolean) {
  await expect(page.locator(".desktop-view")).toHaveAttribute("data-phase", "live");
  await expect(page.getByText("View only")).toBeVisible({ visible: !control });
}

/** A refusal may come before or after the desktop has taken the page. */
async function openDesktop(page: Page) {
  if (await button(page, "Close").isVisible()) await button(page, "Close").click();
  await button(page, "Open desktop").click();
}

async function type(page: Page, text: string) {
  await screenOf(page).click();
  await page.keyboard.type(text);
}

test("the host invites, hands over control, takes it back and kicks", async ({
  page: first,
  open,
  demo,
  dir,
  expectFile,
}) => {
  const { host, display } = await demo([], { input: null, home: "home" });
  host.child.stdin.write("y\n");
  await view(first, host);

  const second = await open({ link: (await command(host, "invite", "code")).link });
  expect(await host.event("consent", ({ viewer }) => viewer === 2)).toMatchObject({
    control: false,
  });
  await expect(screenOf(second)).toBeHidden();
  await command(host, "y", "sharing");
  await expectControl(second, false);

  // A viewer that draws nothing holds up nobody else, and catches up afterwards.
  const devTools = await second.context().newCDPSession(second);
  await devTools.send("Debugger.enable");
  await devTools.send("Debugger.pause");
  await type(first, "for n in $(seq 30); do echo $n; sleep .01; done; echo 1 >>log\n");
  await expectFile("log", "1\n");
  await expectSamePixels(first, display);
  await devTools.detach();
  await expectSamePixels(second, display);

  await command(host, "give 2", "access");
  await Promise.all([expectControl(first, false), expectControl(second, true)]);
  await type(first, "echo no >>log\n");
  await type(second, "echo 2 >>log\n");
  await expectFile("log", "1\n2\n");

  const recorded = await display.recordInput();
  await second.keyboard.down("Shift");
  await expect.poll(recorded).toBe("+Shift_L");
  await command(host, "take", "access");
  await expect.poll(recorded).toBe("+Shift_L -Shift_L");
  expect((await command(host, "give 7", "warning")).message).toContain("no viewer 7");

  await command(host, "kick 2", "left");
  await expect(second.getByText("The host has removed you").first()).toBeVisible();
  const { viewers } = await command(host, "list", "viewers");
  expect(viewers).toMatchObject([{ viewer: 1, control: false, paired: false }]);
  await command(host, "quit", "ended");
  await host.expectStatus(0);

  // Each connection writes its own entries, so only their number is certain.
  const [watching, working] = ["view, clipboard, files", "view, control, clipboard, files"];
  expect((await viewerLog(join(dir, "home"))).sort()).toEqual([
    `AccessChanged ${watching}`,
    `AccessChanged ${watching}`,
    `AccessChanged ${working}`,
    `Admitted ${watching}`,
    `Admitted ${working}`,
    "Ejected",
  ]);
});

test("a paired page is held to its grants, and comes back by itself unless kicked", async ({
  open,
  run,
  demo,
  dir,
  expectFile,
}) => {
  let relay = await startRelay({ pageDir: PAGE_DIR });
  const desk = new Device({ run, dir }, "desk", { native: true, relay: relay.url });
  const maker = desk.run("pair", "--name", "desk");
  const page = await open({ link: (await maker.event("code")).link, path: "relay" });
  await confirmPairing(page);
  const { id } = await maker.event("paired");
  const { display } = await demo();
  async function startHost() {
    const options = { home: "home-desk", native: true, relay: relay.url, input: null };
    const host = run(["host", "--unattended"], { ...options, env: display.env });
    await host.event("listening");
    return host;
  }

  try {
    let host = await startHost();
    await openDesktop(page);
    await expect(page.getByText("does not hold the view grant").first()).toBeVisible();
    await desk.devices("allow", id, "view");
    await openDesktop(page);
    await expectControl(page, false);
    await desk.devices("allow", id, "control");
    await expectControl(page, true);

    // What is typed while the host sleeps is not replayed when it wakes.
    host.child.kill("SIGSTOP");
    await type(page, "echo old >>log\n");
    await expect(page.locator(".desktop-view")).toHaveAttribute("data-phase", "stale");
    await relay.close();
    relay = await startRelay({ pageDir: PAGE_DIR, port: relay.port });
    host.child.kill("SIGCONT");
    await expectControl(page, true);
    await expectSamePixels(page, display);
    await type(page, "echo 1 >>log\n");
    await expectFile("log", "1\n");

    await desk.devices("deny", id, "control");
    await expectControl(page, false);
    await host.kill();
    host = await startHost();
    const { viewer } = await host.event("sharing");
    await expectControl(page, false);

    await command(host, `kick ${viewer}`, "left");
    await expect(page.getByText("The host has removed you").first()).toBeVisible();
    await openDesktop(page);
    await expect(page.getByText("The host has removed this device").first()).toBeVisible();
    await host.kill("SIGTERM");
    await host.expectStatus(0);

    await startHost();
    await openDesktop(page);
    await expectControl(page, false);
    await desk.devices("revoke", id);
    await expect(page.getByText("The pairing has been revoked").first()).toBeVisible();
    expect(await viewerLog(desk.home)).toEqual([
      "Admitted view",
      "AccessChanged view, control",
      "AccessChanged view",
      "Admitted view",
      "Ejected",
      "Admitted view",
    ]);
  } finally {
    await relay.close();
  }
});
