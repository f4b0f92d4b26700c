// What the page keeps of an interrupted download, and for how long.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, writeNoise } from "./support/fixtures.ts";
import {
  accept,
  button,
  card,
  coreWorker,
  expectAccessible,
  hashDownload,
  offerTo,
  readZip,
  test,
} from "./support/page.ts";

const MB = 1_000_000;

function spools(page) {
  return page.evaluate(async () => {
    const root = await navigator.storage.getDirectory();
    return Array.fromAsync((await root.getDirectoryHandle("skybridge-downloads")).keys());
  });
}

test("after a reload, a new code moves only what is missing", async ({ run, open, dir }) => {
  const hash = await writeNoise(join(dir, "big"), 12 * MB);
  const page = await open();
  const first = await offerTo(page, run(["send", "big", "--limit", "2M"]));
  await button(page, "Accept").click();
  const { bytes } = await first.event("progress", ({ bytes }) => bytes > 3 * MB);
  first.child.kill("SIGSTOP");
  const warning = page.waitForEvent("dialog").then(async (dialog) => {
    await dialog.accept();
    return dialog.type();
  });
  await page.reload();
  expect(await warning).toBe("beforeunload");
  await first.kill();
  await expect(page.getByRole("listitem")).toContainText(/big.*MB of 12.0 MB/);
  await expectAccessible(page);

  const second = await offerTo(page, run(["send", "big"]));
  await expect(card(page)).toContainText("from an earlier try");
  expect(await hashDownload(await accept(page))).toBe(hash);
  expect((await second.event("done")).transferredBytes).toBeLessThanOrEqual(12 * MB - bytes);
  await expect(page.getByText("Unfinished downloads")).toBeHidden();
});

test("a cancelled transfer is listed, and never mixed with a changed source", async ({
  run,
  open,
  dir,
}) => {
  await writeNoise(join(dir, "d/a"), 100);
  await writeNoise(join(dir, "d/big"), 12 * MB);
  const page = await open();
  const first = await offerTo(page, run(["send", "d", "--limit", "1M"]));
  await button(page, "Accept").click();
  await first.event("progress", ({ bytes }) => bytes > MB);
  await button(page, "Cancel").click();
  await first.expectStatus(4, "peerLeft");
  await expect(page.getByRole("listitem")).toContainText("d.zip");

  const a = await writeNoise(join(dir, "d/a"), 100, 1);
  const big = await writeNoise(join(dir, "d/big"), 12 * MB, 2);
  await offerTo(page, run(["send", "d"]));
  const members = await readZip(await (await accept(page)).path());
  expect(Object.keys(members).sort()).toEqual(["d/", "d/a", "d/big"]);
  expect(members).toMatchObject({ "d/a": { hash: a }, "d/big": { hash: big } });
});

test("stored partial data of version 1 resumes, is discarded, and expires", async ({
  run,
  open,
}) => {
  const files = JSON.parse(
    await readFile(join(import.meta.dirname, "fixtures/page-spool-v1.json"), "utf8"),
  );
  const page = await open();
  const plant = async (key: string) => {
    await page.evaluate(
      async ([key, files]) => {
        const root = await navigator.storage.getDirectory();
        const downloads = await root.getDirectoryHandle("skybridge-downloads", { create: true });
        await navigator.locks.request(key, async () => {
          const spool = await downloads.getDirectoryHandle(key, { create: true });
          for (const [name, text] of Object.entries(files)) {
            const file = await spool.getFileHandle(name, { create: true });
            await new Blob([text]).stream().pipeTo(await file.createWritable());
          }
        });
      },
      [key, files],
    );
    await page.reload();
    await expect(page.getByRole("listitem")).toContainText("5 B of 11 B");
  };

  await plant("discarded");
  await button(page, "Discard").click();
  await expect.poll(() => spools(page)).toEqual([]);

  await plant("resumed");
  const sender = await offerTo(
    page,
    run(["send", join(import.meta.dirname, "fixtures/hello.txt")]),
  );
  expect(await readFile(await (await accept(page)).path(), "utf8")).toBe("hello world");
  expect(await sender.event("done")).toMatchObject({ transferredBytes: 6 });

  await plant("forgotten");
  expect((await spools(page)).sort()).toEqual(["forgotten", "resumed"]);
  await (await coreWorker(page)).evaluate(() => {
    const later = Date.now() + 8 * 24 * 3600_000;
    Date.now = () => later;
  });
  // The end of any session tidies.
  await button(page, "Make one for the sender").click();
  await button(page, "Cancel").click();
  await expect.poll(() => spools(page)).toEqual([]);
});
