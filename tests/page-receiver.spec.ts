// Which unfinished transfer the page takes an offer for, as a sender and as a receiver.

import * as fs from "node:fs";
import { join } from "node:path";
import { expect, writeNoise } from "./support/fixtures.ts";
import {
  accept,
  button,
  card,
  hashDownload,
  offerFiles,
  offerTo,
  pickedFiles,
  readZip,
  stubPickers,
  test,
} from "./support/page.ts";
import { INTO_OUT, startTransfer } from "./support/transfer.ts";
import { makeTree, readTree } from "./support/tree.ts";

const MB = 1_000_000;

async function interrupt(page, sender, how = "Accept") {
  await offerTo(page, sender);
  await button(page, how).click();
  await sender.event("progress", ({ bytes }) => bytes > MB);
  await sender.kill("SIGINT");
  await expect(card(page)).toHaveAttribute("data-stage", "failed");
}

test("another file of the same name is no resume, and wipes nothing", async ({
  run,
  open,
  dir,
}) => {
  const hash = await writeNoise(join(dir, "one/big.bin"), 6 * MB);
  const page = await open();
  await interrupt(page, run(["send", "one/big.bin", "--limit", "1M"]));

  for (const size of [5 * MB, 6 * MB]) {
    const other = await writeNoise(join(dir, `${size}/big.bin`), size, size);
    await offerTo(page, run(["send", `${size}/big.bin`]));
    await expect(button(page, "Accept")).toBeVisible();
    await expect(card(page)).not.toContainText("from an earlier try");
    expect(await hashDownload(await accept(page))).toBe(other);
  }
  const again = await offerTo(page, run(["send", "one/big.bin"]));
  expect(await hashDownload(await accept(page))).toBe(hash);
  expect((await again.event("done")).transferredBytes).toBeLessThan(5 * MB);
});

test("a picked folder resumes, and keeps what the source has lost", async ({ run, open, dir }) => {
  const a = await writeNoise(join(dir, "d/a"), 10);
  const big = await writeNoise(join(dir, "d/big"), 6 * MB);
  const page = await open({ init: stubPickers });
  await interrupt(page, run(["send", "d", "--limit", "700k"]), "Save to folder…");

  fs.rmSync(join(dir, "d/a"));
  const again = await offerTo(page, run(["send", "d"]));
  await button(page, "Save to folder…").click();
  expect((await again.event("done")).transferredBytes).toBeLessThan(5 * MB);
  expect(await pickedFiles(page)).toEqual({ "d/": "", "d/a": a, "d/big": big });
});

test("a ZIP that resumes holds only what is offered now", async ({ run, open, dir }) => {
  makeTree(dir, { "d/a": "a", "d/a.env": "secret" });
  await writeNoise(join(dir, "d/big"), 6 * MB);
  const page = await open();
  await interrupt(page, run(["send", "d", "--limit", "700k"]));

  const again = await offerTo(page, run(["send", "d", "--exclude", "*.env"]));
  const members = await readZip(await (await accept(page)).path());
  expect(Object.keys(members).sort()).toEqual(["d/", "d/a", "d/big"]);
  expect((await again.event("done")).transferredBytes).toBeLessThan(5 * MB);
});

test("a folder begun from the command line resumes from the page", async ({ run, open, dir }) => {
  makeTree(dir, { "in/d/a": "a", "in/d/e/b": "b" });
  await writeNoise(join(dir, "in/d/e/big"), 6 * MB);
  const first = await startTransfer(run, ["in/d", "--limit", "1M"]);
  await first.sender.event("progress", ({ bytes }) => bytes > MB);
  await first.sender.kill("SIGINT");
  await first.receiver.exited;

  const page = await open();
  await page
    .locator("input[type=file]")
    .evaluate((input) => input.setAttribute("webkitdirectory", ""));
  const { code } = await offerFiles(page, join(dir, "in/d"));
  const receiver = run(["receive", code, ...INTO_OUT]);
  await receiver.expectStatus(0);
  expect((await receiver.event("done")).transferredBytes).toBeLessThan(5 * MB);
  expect(readTree(join(dir, "out"))).toEqual(readTree(join(dir, "in")));
});
