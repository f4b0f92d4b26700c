// With physical keys, the host has the viewer's Caps Lock and Num Lock, and then its own again.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { view, type XDisplay } from "./support/desktop.ts";
import { expect } from "./support/fixtures.ts";
import { button } from "./support/page.ts";
import { test } from "./support/servers.ts";

const WITH_LOCKS = [
  { key: "a", code: "KeyA", shiftKey: true },
  { key: "A", code: "KeyA" },
  { key: "1", code: "Numpad1" },
  { key: "Enter", code: "Enter" },
];

async function usePhysicalKeys(page: Page) {
  await button(page, "Keys and pointer").click();
  await page.getByRole("button", { name: "Physical keys" }).click();
}

/** Playwright's keyboard has no locks. */
function typeWithLocks(page: Page) {
  return page.locator(".desktop-view-keys").evaluate((field, keys) => {
    for (const key of keys) {
      const init = { ...key, modifierCapsLock: true, modifierNumLock: true };
      for (const type of ["keydown", "keyup"]) field.dispatchEvent(new KeyboardEvent(type, init));
    }
  }, WITH_LOCKS);
}

async function locksOf(display: XDisplay) {
  const state = String(await display.run("xset", "q"));
  return [...state.matchAll(/(Caps|Num) Lock: +on/g)].map(([, name]) => name);
}

test("on X11", async ({ page, demo, run, expectFile }) => {
  const { display } = await demo();
  const locks = () => locksOf(display);
  const host = run(["host", "--yes"], { env: display.env, input: null });
  await (await view(page, host)).click();
  await page.keyboard.type("cat > typed\n");
  await expectFile("typed", "");
  await usePhysicalKeys(page);
  await typeWithLocks(page);
  await expectFile("typed", "aA1\n");
  expect(await locks()).toEqual(["Caps", "Num"]);
  await button(page, "Disconnect").focus();
  await expect.poll(locks).toEqual([]);

  await display.run("xdotool", "key", "Caps_Lock");
  await page.locator(".desktop-view-keys").focus();
  await page.keyboard.type("b\n");
  await expectFile("typed", "aA1\nb\n");
  host.child.stdin.write("take\n");
  await expect.poll(locks).toEqual(["Caps"]);
});

test("on X11 a lock that the host's user changes meanwhile stays", async ({
  page,
  demo,
  run,
  expectFile,
}) => {
  const { display } = await demo();
  const host = run(["host", "--yes"], { env: display.env, input: null });
  await (await view(page, host)).click();
  await page.keyboard.type("cat > typed\n");
  await expectFile("typed", "");
  await usePhysicalKeys(page);
  await typeWithLocks(page);
  await expectFile("typed", "aA1\n");
  await button(page, "Disconnect").focus();
  await expect.poll(() => locksOf(display)).toEqual([]);

  await page.locator(".desktop-view-keys").focus();
  await page.keyboard.type("b\n");
  await expectFile("typed", "aA1\nb\n");
  await display.run("xdotool", "key", "Num_Lock");
  await typeWithLocks(page);
  await expectFile("typed", "aA1\nb\naA1\n");
  expect(await locksOf(display)).toEqual(["Caps", "Num"]);
  await button(page, "Disconnect").focus();
  await expect.poll(() => locksOf(display)).toEqual(["Num"]);
});

test("on Sway", async ({ page, run, sway }) => {
  await sway.launch(1);
  await sway.open("foot", "foot", "sh", "-c", "cat >typed");
  await (await view(page, run(["host", "--yes"], { env: sway.env }))).click();
  await usePhysicalKeys(page);
  await typeWithLocks(page);
  await page.keyboard.type("b\n");
  await expect.poll(() => readFile(join(sway.dir, "typed"), "utf8")).toBe("aA1\nb\n");
});
