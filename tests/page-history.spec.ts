// The views' addresses, and what Back and Reload ask.

import { screenOf, test } from "./support/desktop.ts";
import { expect } from "./support/fixtures.ts";
import { button, expectStage, invitation } from "./support/page.ts";

/** Does `act`, gives its dialog the answer, and returns the dialog's type. */
async function asked(page, act: () => void, answer: "accept" | "dismiss") {
  const opened = page.waitForEvent("dialog");
  const acting = page.evaluate(act);
  const dialog = await opened;
  await dialog[answer]();
  await acting;
  return dialog.type();
}

test("each view has an address, which Back and Reload follow", async ({ open }) => {
  const page = await open({ path: "relay" });
  const title = page.getByRole("heading", { level: 1 });
  await button(page, "Devices").click();
  await button(page, "Settings").click();
  expect(new URL(page.url()).search).toBe("?path=relay&view=settings");
  await page.reload();
  await expect(title).toHaveText("Settings");
  await page.goBack();
  await expect(title).toHaveText("Devices");
  await page.goBack();
  await expect(button(page, "Receive")).toBeVisible();
});

test("Reload and Back ask while a code waits", async ({ open }) => {
  const page = await open();
  await button(page, "Make one for the sender").click();
  await invitation(page);
  expect(await asked(page, () => location.reload(), "dismiss")).toBe("beforeunload");
  expect(await asked(page, () => history.back(), "dismiss")).toBe("beforeunload");
  await expectStage(page, "inviting");
});

test("Reload and Back ask while a desktop is open", async ({ open, demo }) => {
  const { host } = await demo();
  const page = await open();
  await button(page, "Devices").click();
  await button(page, "Connect").click();
  await page.getByLabel("Code from the host").fill((await host.event("code")).code);
  await button(page, "View").click();
  await expect(screenOf(page)).toBeVisible();
  expect(await asked(page, () => location.reload(), "dismiss")).toBe("beforeunload");
  expect(await asked(page, () => history.back(), "dismiss")).toBe("confirm");
  await expect(screenOf(page)).toBeVisible();
  expect(await asked(page, () => history.back(), "accept")).toBe("confirm");
  await host.expectStatus(0);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Devices");
});
