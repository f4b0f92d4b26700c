import { execFileSync, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { fromBuffer } from "yauzl";
import { Archive } from "./archive.ts";

const hasJava = spawnSync("javac", ["-version"]).status === 0;

test.runIf(hasJava)("Java reads it as a stream", { timeout: 60_000 }, async () => {
  const parts = [];
  const archive = new Archive(async (bytes) => void parts.push(bytes));
  const sizes = [0, 3, 65_535, 65_536, 300_000];
  await archive.add({ path: "d" });
  for (const size of sizes) {
    await archive.add({ path: `d/${size}`, size }, new Blob([Buffer.alloc(size, "ab")]).stream());
  }
  await archive.close();

  const input = Buffer.concat(parts);
  const listing = execFileSync("java", ["tests/fixtures/ReadZip.java"], {
    input,
    encoding: "utf8",
  });
  expect(listing.trim().split("\n")).toEqual(["d/ 0", ...sizes.map((size) => `d/${size} ${size}`)]);
});

test("more than 65,535 members make a ZIP64", { timeout: 120_000 }, async () => {
  const parts = [];
  const archive = new Archive(async (bytes) => void parts.push(bytes));
  for (let at = 0; at < 65_536; at++) await archive.add({ path: `${at}` });
  await archive.add({ path: "last", size: 3 }, new Response("end").body);
  await archive.close();

  const zip = await promisify(fromBuffer)(Buffer.concat(parts), { lazyEntries: true });
  expect(zip.entryCount).toBe(65_537);
});
