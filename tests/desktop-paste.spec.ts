// A paste on the host gives the newest copy from either machine, and leaves the rest alone.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { offerOnWayland, openEditor } from "./support/clipboards.ts";
import { screenOf, view } from "./support/desktop.ts";
import { expect } from "./support/fixtures.ts";
import { button, confirmPairing } from "./support/page.ts";
import { Device } from "./support/pairing.ts";
import { test } from "./support/servers.ts";

const VIEWER = { link: "about:blank", permissions: ["clipboard-read", "clipboard-write"] };
const PASSWORD_HINT = "x-kde-passwordManagerHint";

/** As a person does, in another window. */
const copyInPage = (page: Page, text: string) =>
  page.evaluate((text) => {
    dispatchEvent(new Event("blur"));
    return navigator.clipboard.writeText(text);
  }, text);
const readInPage = (page: Page) => page.evaluate(() => navigator.clipboard.readText());

test("on X11 a cut, a password and a selection each outlast the viewer's older clip", async ({
  open,
  demo,
  run,
}) => {
  const page = await open(VIEWER);
  const { display } = await demo();
  const editor = await openEditor(display);
  const expectText = (text: string) => expect.poll(() => editor(".t get 1.0 1.end")).toBe(text);
  const onHost = (selection: string) => editor(`selection get -selection ${selection}`);
  const host = run(["host", "--yes"], { env: display.env, input: null });
  await editor("copy STRING before");
  await (await view(page, host)).click();
  await copyInPage(page, "old");
  await page.keyboard.type("cut");
  await expectText("cut");
  expect([await onHost("CLIPBOARD"), await readInPage(page)]).toEqual(["before", "old"]);

  // The editor is slow to cut, so the viewer's clip gets to the host first.
  await editor("bind .t <<Cut>> {after 100; announce CLIPBOARD}; select 1.end");
  for (const key of ["Control+x", "Control+v", "Control+v"]) await page.keyboard.press(key);
  await expectText("cutcut");
  await expect.poll(() => readInPage(page)).toBe("cut");

  await copyInPage(page, "mine");
  await editor(`copy STRING pw ${PASSWORD_HINT} secret`);
  await page.keyboard.press("Control+v");
  await expectText("cutcutpw");
  expect(await readInPage(page)).toBe("mine");

  // The selected text stays selected until the paste replaces it.
  await copyInPage(page, "new");
  await editor("select 1.end");
  await page.keyboard.press("Control+v");
  await expectText("new");

  await editor("bind .t <Shift-Insert> {.t insert 1.end [selection get]; break}");
  await editor("select 1.1");
  await page.keyboard.press("Shift+Insert");
  await expectText("newn");

  await editor("copy text/uri-list file:///report.pdf");
  await page.keyboard.press("Control+v");
  await page.keyboard.press("End");
  await page.keyboard.type("!");
  await expect.poll(() => editor(".t get 1.0 1.end")).toMatch(/!$/);
  expect(await editor("clipboard get -type text/uri-list")).toBe("file:///report.pdf");

  await copyInPage(page, "last");
  await page.keyboard.press("Control+v");
  await expect.poll(() => onHost("CLIPBOARD")).toBe("last");
  host.child.stdin.write("invite\n");
  await expect.poll(() => host.events("code").length).toBe(2);
  const second = await open({ ...VIEWER, link: host.events("code")[1].link });
  await expect(screenOf(second)).toBeVisible();
  await button(page, "Disconnect").click();
  await host.event("left");
  expect(await onHost("CLIPBOARD")).toBe("last");

  // What the host copied while the second viewer only watched is newer than that viewer's clip.
  await copyInPage(second, "stale");
  await editor(".t delete 1.0 end; copy STRING fresh");
  host.child.stdin.write("give 2\n");
  await expect(button(second, "Clipboard")).toBeVisible();
  await screenOf(second).click();
  await second.keyboard.press("Control+v");
  await expectText("fresh");
});

test("with no permission to read the clipboard, only a real copy replaces the host's", async ({
  open,
  demo,
  run,
}) => {
  const page = await open({ link: "about:blank", permissions: ["clipboard-write"] });
  const { display } = await demo();
  const editor = await openEditor(display);
  const expectText = (text: string) => expect.poll(() => editor(".t get 1.0 1.end")).toBe(text);
  await (await view(page, run(["host", "--yes"], { env: display.env }))).click();
  await copyInPage(page, "old");
  await editor(`copy STRING pw ${PASSWORD_HINT} secret`);
  await page.keyboard.type("1");
  await expectText("1");
  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await page.keyboard.press("Control+v");
  await expectText("1pw");

  await copyInPage(page, "new");
  await page.keyboard.press("Control+v");
  await expectText("1pwnew");
});

test("the host's copy is still the newest after the page has called again", async ({
  open,
  demo,
  run,
  dir,
}) => {
  const desk = new Device({ run, dir }, "desk", { native: true });
  const maker = desk.run("pair", "--name", "desk");
  const page = await open({ ...VIEWER, link: (await maker.event("code")).link });
  await confirmPairing(page);
  const { id } = await maker.event("paired");
  for (const grant of ["view", "control", "clipboard"]) await desk.devices("allow", id, grant);
  const { display } = await demo();
  const editor = await openEditor(display);
  const expectText = (text: string) => expect.poll(() => editor(".t get 1.0 1.end")).toBe(text);
  const startHost = () =>
    run(["host", "--unattended"], { home: "home-desk", native: true, env: display.env });
  const host = startHost();
  await host.event("listening");
  if (await button(page, "Close").isVisible()) await button(page, "Close").click();
  await button(page, "Open desktop").click();
  await screenOf(page).click();
  await copyInPage(page, "old");
  await editor(`copy STRING pw ${PASSWORD_HINT} secret`);
  await page.keyboard.type("1");
  await expectText("1");

  await host.kill("SIGTERM");
  const desktop = page.locator(".desktop-view");
  await expect(desktop).not.toHaveAttribute("data-phase", "live");
  await startHost().event("sharing");
  await expect(desktop).toHaveAttribute("data-phase", "live");
  await screenOf(page).click();
  await page.keyboard.press("End");
  await page.keyboard.press("Control+v");
  await expectText("1pw");
});

test("on Sway a cut, a password and a selection each outlast the viewer's older clip", async ({
  open,
  run,
  sway,
}) => {
  const page = await open(VIEWER);
  await sway.launch(1);
  await sway.open("foot", "foot", "sh", "-c", "stty -icanon; cat >typed");
  const expectText = (text: string) =>
    expect.poll(() => readFile(join(sway.dir, "typed"), "utf8")).toBe(text);
  const onHost = async (...flags: string[]) =>
    String(await sway.run("wl-paste", "-n", ...flags).catch(() => ""));
  const host = run(["host", "--yes"], { env: sway.env, input: null });
  await (await view(page, host)).click();

  await sway.run("swaymsg", "bindsym Control+x exec wl-copy cut");
  await copyInPage(page, "old");
  for (const key of ["Control+x", "Control+Shift+v"]) await page.keyboard.press(key);
  await expectText("cut");
  await expect.poll(() => readInPage(page)).toBe("cut");

  await copyInPage(page, "mine");
  const types = ["text/plain;charset=utf-8", PASSWORD_HINT];
  const password = await offerOnWayland(sway.env.WAYLAND_DISPLAY, types);
  await page.keyboard.press("Control+v");
  await expectText("cut\x16");
  expect(await onHost("--list-types")).toContain(PASSWORD_HINT);
  expect([password.requests, await readInPage(page)]).toEqual([0, "mine"]);

  await copyInPage(page, "new");
  await page.keyboard.press("Shift+Insert");
  await expectText("cut\x16new");
  sway.start("wl-copy", "--foreground", "--primary", "selected");
  await expect.poll(() => onHost("--primary")).toBe("selected");
  await page.keyboard.press("Shift+Insert");
  await expectText("cut\x16newselected");

  host.child.stdin.write("invite\n");
  await expect.poll(() => host.events("code").length).toBe(2);
  await button(page, "Disconnect").click();
  await host.event("left");
  expect(await onHost()).toBe("new");
});
