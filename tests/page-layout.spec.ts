// What must be on the screen, and large enough for a finger.

import { join } from "node:path";
import { expect, writeNoise } from "./support/fixtures.ts";
import { button, invitation, offerTo, pairWith, test } from "./support/page.ts";
import { Device } from "./support/pairing.ts";

const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };

test("on a phone, the help for a typo is on the screen", async ({ open }) => {
  const page = await open(PHONE);
  await page.getByLabel("Code from the sender").pressSequentially("42-ma");
  await expect(page.getByRole("listbox")).toBeInViewport({ ratio: 1 });
  await page.evaluate(() => scrollTo(0, 0));
  await page.keyboard.type("ple-orbit-canvaz\n");
  await expect(page.getByText("Did you mean")).toBeInViewport({ ratio: 1 });
});

test("unfinished downloads are on the first screen", async ({ open, run, dir }) => {
  await writeNoise(join(dir, "big"), 8_000_000);
  const page = await open({ viewport: { width: 1280, height: 800 } });
  const sender = await offerTo(page, run(["send", "big", "--limit", "2M"]));
  await button(page, "Accept").click();
  await sender.event("progress", ({ bytes }) => bytes > 2_000_000);
  await button(page, "Cancel").click();
  await button(page, "Dismiss").click();
  await expect(page.locator(".unfinished")).toBeInViewport({ ratio: 1 });
});

test("every touch target is at least 44 px each way", async ({ open, run, dir }) => {
  const page = await open(PHONE);
  const expectLargeTargets = async () => {
    const small = await page
      .locator("button, a, input, select, summary, [role=option]")
      .evaluateAll((all) =>
        all.flatMap((control) => {
          const { width, height } = (control.closest("label") ?? control).getBoundingClientRect();
          return Math.min(width, height) < 43.99 ? [`${width}×${height} ${control.outerHTML}`] : [];
        }),
      );
    expect(small).toEqual([]);
  };
  await pairWith(page, new Device({ run, dir }, "desk"));
  await button(page, "Send").click();
  await expectLargeTargets();
  await button(page, "Audit log").click();
  await expect(button(page, "Export CSV")).toBeVisible();
  await expectLargeTargets();
  await button(page, "Settings").click();
  await expectLargeTargets();
  await button(page, "Connect").click();
  await button(page, "Make one for the sender").click();
  await invitation(page);
  await page.getByLabel("Code from the sender").fill("42-ma");
  await expect(page.getByRole("listbox")).toBeVisible();
  await expectLargeTargets();
});
