// A sample of the Noise and pq1024 suites, between runtimes. The Rust tests cover each of them.

import { join } from "node:path";
import { expectSamePixels, test, view } from "./support/desktop.ts";
import { expect, hashFile, writeNoise } from "./support/fixtures.ts";
import { accept, button, card, hashDownload, offerTo } from "./support/page.ts";
import { Device, restoreFixture } from "./support/pairing.ts";

test("both command lines list the same suites, each with its own providers", async ({ run }) => {
  const listings = [];
  for (const [native, provider] of [
    [false, "simd"],
    [true, "liboqs"],
  ]) {
    const cli = run(["suites"], { native });
    await cli.expectStatus(0);
    for (const { providers } of cli.events("suite")) expect(providers[0]).toBe(provider);
    listings.push(cli.events("suite").map(({ providers, ...suite }) => suite));
  }
  expect(listings[0]).toHaveLength(44);
  expect(listings[1]).toEqual(listings[0]);
});

test("a file goes by code between Node and native, whichever names the suite", async ({
  run,
  dir,
}) => {
  const hash = await writeNoise(join(dir, "file"), 600_000);
  // Patterns of two, three and four messages, and the ciphers that no host has.
  const suites = ["noise-nn", "noise-nx-pq", "noise-xx-hybrid", "pq1024-gcm-siv", "pq1024-deoxys"];
  for (const [index, suite] of suites.entries()) {
    const named = (isNamed: boolean) => (isNamed ? ["--suite", suite] : []);
    const sender = run(["send", "file", ...named(index < 3)], { native: index % 2 === 0 });
    const { code } = await sender.event("code");
    const receiver = run(["receive", code, "--yes", "--out", suite, ...named(index >= 3)], {
      native: index % 2 === 1,
    });
    for (const end of [sender, receiver]) {
      await end.expectStatus(0);
      const expected = { suite, postQuantum: index > 0, forwardSecret: true };
      expect(await end.event("connected")).toMatchObject(expected);
    }
    expect(await hashFile(join(dir, suite, "file"))).toBe(hash);
  }
});

test("devices pair over Noise, and then call with any suite that the policy allows", async ({
  run,
  dir,
}) => {
  const desk = new Device({ run, dir }, "desk", { native: true });
  const laptop = new Device({ run, dir }, "laptop");
  await desk.trust(laptop, { flags: ["--suite", "noise-kx-hybrid"] });
  await desk.listen("--policy", "strict");
  for (const suite of ["noise-kk-hybrid", "noise-ik-pq", "pq1024"]) {
    expect(await laptop.deliver(desk, "--suite", suite)).toMatchObject({ suite });
  }
  await laptop.devices("reset-floor", "desk");
  await laptop.isRefused(desk, [3, "policyRefused"], "--suite", "noise-kk");
});

test("a pairing from before these suites says to pair again", async ({ run, dir }) => {
  const [desk, laptop] = ["desk", "laptop"].map((name) =>
    restoreFixture(new Device({ run, dir }, name)),
  );
  await desk.listen();
  const message = await laptop.isRefused(desk, [3, "suiteNotSupported"], "--suite", "noise-kk-pq");
  expect(message).toContain("pair again");
});

test("the page takes a file over each family, on our code and on WebCrypto", async ({
  open,
  run,
  dir,
}) => {
  const hash = await writeNoise(join(dir, "file"), 600_000);
  for (const [suite, provider] of [
    ["noise-ix-hybrid", "webcrypto"],
    ["pq1024-ascon", "simd"],
  ]) {
    const page = await open();
    await button(page, "Settings").click();
    await page.getByLabel("Provider", { exact: true }).selectOption(provider);
    await page.reload();
    await button(page, "Connect").click();
    const sender = await offerTo(page, run(["send", "file", "--suite", suite], { native: true }));
    await expect(card(page).locator(`[data-provider=${provider}]`)).toHaveText(suite);
    expect(await hashDownload(await accept(page))).toBe(hash);
    await sender.expectStatus(0);
  }
});

for (const suite of ["noise-kk-hybrid", "pq1024"]) {
  test(`the page works a desktop over ${suite}`, async ({ page, demo, expectFile }) => {
    const { host, display } = await demo(["--yes", "--suite", suite]);
    await (await view(page, host, "relay")).click();
    await page.keyboard.type("echo yes > typed\n");
    await expectFile("typed", "yes\n");
    await expectSamePixels(page, display);
    expect(await host.event("connected")).toMatchObject({ suite });
  });
}
