// The page's cases at full size. They take minutes and about 15 GB of disk.

import { mkdirSync, writeFileSync } from "node:fs";
import { open as openFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, hashFile, writeNoise } from "./support/fixtures.ts";
import {
  accept,
  coreWorker,
  enterCode,
  hashDownload,
  readZip,
  removeStorage,
  test,
} from "./support/page.ts";

test.setTimeout(20 * 60_000);

test("a folder with a file over 4 GiB makes a ZIP64", async ({ run, open, dir }) => {
  const after = await writeNoise(join(dir, "d/z"), 100);
  const file = await openFile(join(dir, "d/huge"), "w");
  for (const at of [2 ** 31 - 4, 2 ** 32 - 7]) await file.write("a marker", at);
  await file.close();
  const sender = run(["send", "d"]);
  const page = await open({ link: (await sender.event("code")).link, profile: "profile" });
  const members = await readZip(await (await accept(page)).path());
  const huge = await hashFile(join(dir, "d/huge"));
  expect(members).toMatchObject({ "d/huge": { hash: huge }, "d/z": { hash: after } });
  await sender.expectStatus(0);
});

test("66,000 files make a ZIP64", async ({ run, open, dir }) => {
  mkdirSync(join(dir, "d"));
  for (let at = 0; at < 66_000; at++) writeFileSync(join(dir, `d/${at}`), `${at}`);
  const sender = run(["send", "d"]);
  const page = await open({ link: (await sender.event("code")).link, profile: "profile" });
  const members = await readZip(await (await accept(page)).path());
  expect(Object.keys(members)).toHaveLength(66_001);
  expect(members["d/65999"].hash).toBe(await hashFile(join(dir, "d/65999")));
  await sender.expectStatus(0);
});

test("a slow streamed download outlasts a stall of 40 s", async ({ run, open, dir }) => {
  const hash = await writeNoise(join(dir, "a"), 5_000_000);
  const sender = run(["send", "a", "--limit", "100k"]);
  const page = await open();
  await removeStorage(page);
  await enterCode(page, (await sender.event("code")).code);
  const download = await accept(page);
  await sleep(20_000);
  await (await coreWorker(page)).evaluate(() => {
    const { read } = ReadableStreamDefaultReader.prototype;
    const stall = new Promise((resolve) => setTimeout(resolve, 40_000));
    ReadableStreamDefaultReader.prototype.read = function () {
      return stall.then(() => read.call(this));
    };
  });
  expect(await hashDownload(download)).toBe(hash);
  await sender.expectStatus(0);
});
