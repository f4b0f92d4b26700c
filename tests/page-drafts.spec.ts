// What was typed on the page is never lost.

import { expect } from "./support/fixtures.ts";
import {
  button,
  card,
  enterCode,
  expectFailure,
  expectStage,
  invitation,
  pairWith,
  paste,
  test,
} from "./support/page.ts";
import { Device } from "./support/pairing.ts";

test("text outlives a look at Settings, a paste beside it and Back", async ({ open }) => {
  const page = await open();
  const text = page.getByLabel("Text to send");
  await button(page, "Text").click();
  await text.fill("typed");
  await page.getByLabel("Code from the sender").fill("42-maple-");
  await button(page, "Settings").click();
  await page.getByLabel("Relay").fill("half an address");
  await button(page, "Connect").click();
  await expect(text).toHaveValue("typed");
  await expect(page.getByLabel("Code from the sender")).toHaveValue("42-maple-");

  await page.getByRole("heading", { level: 1 }).click();
  await paste(page, "pasted");
  await expect(text).toHaveValue("typed\npasted");
  await button(page, "Back").click();
  await button(page, "Text").click();
  await expect(text).toHaveValue("typed\npasted");

  await button(page, "Settings").click();
  await expect(page.getByLabel("Relay")).toHaveValue("half an address");
  await expect(page.getByLabel("Relay")).toHaveAttribute("aria-invalid", "true");
});

test("a text that is too long stays in its box, and can go as a file", async ({ open, run }) => {
  const page = await open();
  const long = "something ".repeat(100_001);
  await button(page, "Text").click();
  await page.getByLabel("Text to send").fill(long);
  await button(page, "Send text").click();
  await expect(page.getByRole("alert")).toContainText("at most 1000000 bytes");
  expect((await page.getByLabel("Text to send").inputValue()) === long).toBe(true);
  await button(page, "Send as a file").click();
  const receiver = run(["receive", (await invitation(page)).code, "--yes", "--stdout"]);
  await receiver.expectStatus(0);
  expect(receiver.stdout.equals(Buffer.from(long))).toBe(true);
});

test("a tick and an incoming offer leave the text and the keyboard alone", async ({
  open,
  run,
  dir,
}) => {
  const desk = new Device({ run, dir }, "desk");
  const page = await open();
  const browser = await pairWith(page, desk);
  const text = page.getByLabel("Text to send");
  await button(page, "Send").click();
  await button(page, "Text").click();
  await text.fill("for the desk");
  await page.getByLabel("without asking").check();
  await page.getByLabel("without asking").uncheck();
  await button(page, "Rename").click();
  await button(page, "Rename").click();
  await expect(text).toHaveValue("for the desk");

  await button(page, "Settings").click();
  await page.getByLabel("Device name").pressSequentially("Stu");
  await desk.startSending(browser);
  await expectStage(page, "asking");
  await page.keyboard.type("dy");
  await expect(page.getByLabel("Device name")).toHaveValue("Study");
  await button(page, "Devices").click();
  await expect(text).toHaveValue("for the desk");
});

test("text for a receiver that leaves moves to the first box", async ({ open, run }) => {
  const receiver = run(["receive", "--new-code"]);
  const page = await open({ link: (await receiver.event("code")).link });
  await expectStage(page, "choosing");
  await button(page, "Text").click();
  await page.getByLabel("Text to send").fill("too late");
  await receiver.kill("SIGINT");
  await expectStage(page, "failed");
  await expect(page.getByLabel("Text to send")).toHaveValue("too late");
  await expect(card(page).getByLabel("Text to send")).toHaveCount(0);
});

test("a nearly right code comes back to its field", async ({ open }) => {
  const page = await open();
  await enterCode(page, "999999-maple-orbit-canvas");
  await expectFailure(page, "codeNotFound");
  await expect(page.getByLabel("Code from the sender")).toHaveValue("999999-maple-orbit-canvas");
});
