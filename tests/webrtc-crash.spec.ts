// node-datachannel is C++, and aborts on some faults.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, needsWebRtc, writeNoise } from "./support/fixtures.ts";
import { accept, hashDownload, offerTo, test } from "./support/page.ts";

const childrenOf = (pid: number) =>
  (readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? []).map(Number);
const holdsLibrary = (pid: number) =>
  readFileSync(`/proc/${pid}/maps`, "utf8").includes("node_datachannel");

function isRunning(pid: number) {
  try {
    return !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

async function sendOverWebRtc({ run, dir, open }) {
  needsWebRtc();
  const hash = await writeNoise(join(dir, "big"), 3_000_000);
  const page = await open();
  const sender = await offerTo(page, run(["send", "big", "--limit", "1M"]));
  await sender.event("path", ({ path }) => path === "webrtc");
  expect(holdsLibrary(sender.child.pid)).toBe(false);
  return { hash, page, sender, helper: childrenOf(sender.child.pid).find(holdsLibrary) };
}

test("a transfer outlives an abort in the WebRTC library", async ({ run, dir, open }) => {
  const { hash, page, sender, helper } = await sendOverWebRtc({ run, dir, open });
  const download = accept(page);
  await sender.event("progress", ({ bytes }) => bytes > 0);
  process.kill(helper, "SIGABRT");
  expect(await hashDownload(await download)).toBe(hash);
  await sender.expectStatus(0);
  expect(sender.events("path").map(({ path }) => path)).toContain("relay");
});

test("the library's process ends with a sender that is killed", async ({ run, dir, open }) => {
  const { sender, helper } = await sendOverWebRtc({ run, dir, open });
  await sender.kill();
  await expect.poll(() => isRunning(helper)).toBe(false);
});
