// What a link may not do to the page without the user's word.

import { openLink, screenOf, test, view } from "./support/desktop.ts";
import { expect } from "./support/fixtures.ts";
import {
  button,
  card,
  confirmPairing,
  expectAccessible,
  expectFailure,
  expectStage,
  paste,
  withPath,
} from "./support/page.ts";
import { Device } from "./support/pairing.ts";

test("another relay is named, and not contacted until the user agrees", async ({
  open,
  run,
  relay,
  nodeRelay,
}) => {
  const { code, link } = await run(["send", "--text", "hi"], { relay: nodeRelay }).event("code");
  const page = await open();
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(new URL(socket.url()).origin));
  await paste(page, link);
  await expect(card(page).locator(".address")).toHaveText(`${nodeRelay}/`);
  await expectAccessible(page);
  await button(page, "Decline").click();
  await expectFailure(page, "declined");

  await page.goto(`${relay}#${code}&relay=${nodeRelay}`);
  await expectStage(page, "confirming");
  expect(sockets).toEqual([]);
  await button(page, "Use this relay").click();
  await expectStage(page, "asking");
  expect(sockets).toEqual([nodeRelay.replace("http", "ws")]);
});

test("the relay in Settings, and the page's own, need no question", async ({
  open,
  run,
  nodeRelay,
}) => {
  const page = await open();
  await button(page, "Settings").click();
  await page.getByLabel("Relay").fill(nodeRelay);
  await button(page, "Connect").click();
  for (const [at, relay] of [nodeRelay, undefined].entries()) {
    await paste(page, (await run(["send", "--text", "hi"], { relay }).event("code")).link);
    await expect(button(page, "Accept")).toHaveCount(at + 1);
  }
});

test("a pairing link shows who it is, and neither side stores it before Pair", async ({
  open,
  run,
  dir,
}) => {
  const desk = new Device({ run, dir }, "desk");
  const page = await open();
  async function propose(name: string) {
    const maker = desk.run("pair", "--name", name);
    await page.goto(withPath((await maker.event("code")).link));
    await expectStage(page, "confirming");
    await expect(card(page).getByRole("heading")).toHaveText(name);
    await expect(button(page, "Pair")).toHaveCount(1);
    return maker;
  }

  const declined = await propose("desk");
  await expectAccessible(page);
  expect(await desk.devices()).toEqual([]);
  await expect(page.getByText("No device is paired")).toBeVisible();
  await button(page, "Decline").click();
  await declined.expectStatus(1, "declined");
  expect(await desk.devices()).toEqual([]);

  const agreed = await propose("desk");
  const shown = await card(page).locator(".code").innerText();
  await confirmPairing(page);
  expect((await agreed.event("paired")).fingerprint).toBe(shown);

  await propose("study");
  await expect(card(page)).toContainText("already paired, as desk");
  await confirmPairing(page);
  await expect(card(page)).toContainText("now calls itself study, and stays desk here");
});

test("a second desktop ends the first", async ({ page, demo }) => {
  const [first, second] = [await demo(), await demo()];
  await view(page, first.host);
  await openLink(page, second.host);
  await first.host.expectStatus(0);
  await expect(screenOf(page)).toBeVisible();
  await button(page, "Disconnect").click();
  await second.host.expectStatus(0);
  await expect(screenOf(page)).toHaveCount(0);
});
