// How a card shows what did and did not arrive, and what it offers then.

import { rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import { expect, writeNoise } from "./support/fixtures.ts";
import {
  accept,
  button,
  card,
  enterCode,
  expectFailure,
  expectStage,
  hashDownload,
  invitation,
  offerFiles,
  offerTo,
  test,
} from "./support/page.ts";

test("a part, and nothing, each look different from the whole", async ({ open, run, dir }) => {
  const page = await open();
  const colours = new Set();
  for (const [stage, lost] of [
    ["done", []],
    ["partial", ["a"]],
    ["failed", ["a", "b"]],
  ] as const) {
    for (const name of ["a", "b"]) await writeNoise(join(dir, name), 10);
    await offerTo(page, run(["send", "a", "b"]));
    for (const name of lost) await rm(join(dir, name));
    await button(page, "Accept").click();
    await expectStage(page, stage);
    const status = card(page).locator(".status");
    expect((await status.innerText()).startsWith("Received")).toBe(stage === "done");
    colours.add(await status.evaluate((element) => getComputedStyle(element).color));
  }
  expect(colours.size).toBe(3);
});

test("the sender sees the name under which its file was saved", async ({ open, run, dir }) => {
  await writeNoise(join(dir, "report.pdf"), 10, 1);
  await writeNoise(join(dir, "out/report.pdf"), 10, 2);
  const page = await open();
  const { code } = await offerFiles(page, join(dir, "report.pdf"));
  await run(["receive", code, "--yes", "--out", "out", "--on-conflict", "keep-both"]).expectStatus(
    0,
  );
  await expect(card(page).getByRole("listitem")).toHaveText(
    "report.pdf is saved as report (1).pdf",
  );
});

test("a download that waits for its sender gives way to a new try", async ({ open, run, dir }) => {
  const hash = await writeNoise(join(dir, "big"), 12_000_000);
  const page = await open({ path: "relay" });
  const first = await offerTo(page, run(["send", "big", "--limit", "2M"]));
  await button(page, "Accept").click();
  await first.event("progress", ({ bytes }) => bytes > 3_000_000);
  await first.kill();
  await expect(card(page).locator(".status")).toHaveText("Waiting to go on…");
  await expect(card(page).getByRole("alert")).toBeVisible();

  const second = await offerTo(page, run(["send", "big"]));
  expect(await hashDownload(await accept(page))).toBe(hash);
  expect((await second.event("done")).transferredBytes).toBeLessThan(10_000_000);
  await expect(page.getByRole("article").last()).toContainText("A new try took over");
});

test("the side that chose no suite is told who did", async ({ open, run }) => {
  const page = await open();
  await offerTo(page, run(["send", "--text", "hi", "--suite", "pq1024"]));
  await expect(card(page)).toContainText("The other side chose the suite pq1024");
});

test("Try again offers the same text under a new code", async ({ open, run }) => {
  const page = await open();
  await button(page, "Text").click();
  await page.getByLabel("Text to send").fill("once more");
  await button(page, "Send text").click();
  const other = await open();
  await enterCode(other, (await invitation(page)).code);
  await button(other, "Decline").click();
  await expectFailure(page, "declined");
  await expect(card(page).locator("pre")).toHaveText("once more");
  await expect(button(other, "Try again")).toHaveCount(0);

  await button(page, "Try again").click();
  const receiver = run(["receive", (await invitation(page)).code, "--yes", "--stdout"]);
  await receiver.expectStatus(0);
  expect(receiver.stdout.toString()).toBe("once more");
  await expect(page.getByRole("article")).toHaveCount(1);
});

for (const native of [false, true]) {
  test(`the page's advice names Settings, and ${native ? "the native program" : "Node"}'s a flag`, async ({
    open,
    run,
  }) => {
    const page = await open();
    await button(page, "Settings").click();
    await page.getByLabel("Suite", { exact: true }).selectOption("pq1024");
    await button(page, "Connect").click();
    const sender = run(["send", "--text", "hi", "--suite", "xwing"], { native });
    await enterCode(page, (await sender.event("code")).code);
    await expect(card(page).getByRole("alert")).toContainText("in Settings");
    await expect(card(page)).not.toContainText("--");
    expect(await sender.event("error")).toEqual(
      expect.objectContaining({ message: expect.stringContaining("--suite") }),
    );
  });
}

test("a file that has changed must be chosen again", async ({ open, run, dir }) => {
  await writeNoise(join(dir, "doc"), 10);
  const page = await open();
  const { code } = await offerFiles(page, join(dir, "doc"));
  await writeNoise(join(dir, "doc"), 20);
  await utimes(join(dir, "doc"), 1000, 1000);
  await run(["receive", code, "--yes", "--out", "out"]).expectStatus(5, "storage");
  await expect(card(page).getByRole("alert")).toContainText("choose it again");
  await expect(button(page, "Try again")).toHaveCount(0);
});

test("a relay that is typed while the core loads is the one used", async ({
  open,
  dir,
  nodeRelay,
}) => {
  await writeNoise(join(dir, "doc"), 10);
  const page = await open();
  const { promise: typed, resolve } = Promise.withResolvers();
  await page.context().route("**/*.wasm", (route) => typed.then(() => route.continue()));
  await page.reload();
  await button(page, "Settings").click();
  await page.getByLabel("Relay", { exact: true }).fill(nodeRelay);
  await button(page, "Connect").click();
  await page.locator("input[type=file]").setInputFiles(join(dir, "doc"));
  resolve(undefined);
  expect((await invitation(page)).link).toContain(`&relay=${nodeRelay}`);
});

test("a folder of which no file arrived is not downloaded", async ({ open, run, dir }) => {
  await writeNoise(join(dir, "d/a"), 10);
  const page = await open();
  const downloads = [];
  page.on("download", (download) => downloads.push(download.suggestedFilename()));
  await offerTo(page, run(["send", "d"]));
  await rm(join(dir, "d/a"));
  await button(page, "Accept").click();
  await expectStage(page, "failed");

  await writeNoise(join(dir, "next"), 10);
  await offerTo(page, run(["send", "next"]));
  await accept(page);
  expect(downloads).toEqual(["next"]);
});
