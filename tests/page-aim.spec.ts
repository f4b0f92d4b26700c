// A drop or a paste goes where it was aimed, and nothing leaves unseen.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { expect, writeNoise } from "./support/fixtures.ts";
import {
  button,
  card,
  drop,
  expectAccessible,
  expectStage,
  pairWith,
  paste,
  test,
} from "./support/page.ts";
import { Device } from "./support/pairing.ts";

test("with two Send boxes open, each takes what is aimed at it", async ({ open, run, dir }) => {
  const page = await open({ viewport: { width: 1280, height: 1000 } });
  const devices = ["first", "second"].map((name) => new Device({ run, dir }, name));
  for (const device of devices) {
    await device.devices("allow", (await pairWith(page, device)).id, "files");
    await device.listen();
  }
  for (const name of ["a", "b", "c"]) await writeNoise(join(dir, name), 10);
  const [first, second] = [0, 1].map((at) => page.locator(".device").nth(at));
  const toggle = (row) => row.getByRole("button", { name: "Send", exact: true }).click();
  async function expectSentTo(name: string) {
    await expect(card(page)).toContainText(`Sent to ${name}`);
    await button(page, "Dismiss").click();
  }

  await toggle(first);
  await toggle(second);
  await drop(page.getByRole("heading", { level: 1 }), join(dir, "a"));
  await expect(page.getByRole("alert")).toContainText("several Send boxes are open");
  await drop(first.locator(".chooser"), join(dir, "a"));
  await expectSentTo("first");

  await toggle(first);
  await second.getByText("Drop files or folders here").click();
  await paste(page);
  await expect(second.getByRole("img")).toBeVisible();
  await expect(page.getByRole("article")).toHaveCount(0);
  await button(page, "Send to second").click();
  await expectSentTo("second");

  // Closing the second leaves the first as the only one.
  await toggle(second);
  await toggle(second);
  await paste(page, "a note");
  await expect(first.getByLabel("Text to send")).toHaveValue("a note");
  await drop(page.getByRole("heading", { level: 1 }), join(dir, "b"));
  await button(page, "Send to first").click();
  await expectSentTo("first");

  // A device whose box is closed is asked about, though another's is open.
  await drop(second, join(dir, "c"));
  await button(page, "Send to second").click();
  await expectSentTo("second");
  const inboxes = await Promise.all(devices.map(({ inbox }) => readdir(inbox)));
  expect(inboxes).toEqual([
    ["a", "b"],
    ["c", "image.png"],
  ]);
});

test("after a receiver's link, a paste or a drop is shown before it leaves", async ({
  open,
  run,
  dir,
}) => {
  await writeNoise(join(dir, "a"), 10);
  const receiver = run(["receive", "--new-code", "--yes", "--out", "out"], {
    env: { SKYBRIDGE_NAME: "desk" },
  });
  const page = await open({ link: (await receiver.event("code")).link });
  await expectStage(page, "choosing");
  await paste(page);
  await expect(card(page).getByRole("img", { name: "Preview of image.png" })).toBeVisible();
  await expectAccessible(page);
  await button(page, "Remove").click();
  await drop(page.locator(".colophon"), join(dir, "a"));
  await expect(card(page).getByRole("listitem")).toHaveText("a10 B");
  expect(receiver.events("offer")).toEqual([]);
  await button(page, "Send to desk").click();
  await receiver.expectStatus(0);
  expect(await readdir(join(dir, "out"))).toEqual(["a"]);
});
