// A tab that is suspended, and one that is closed.

import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, hashFile, writeNoise } from "./support/fixtures.ts";
import { startUnreliableWay } from "./support/outage.ts";
import { expectStage, offerFiles, test } from "./support/page.ts";
import { INTO_OUT } from "./support/transfer.ts";

/** Stops every tab's process, Workers and all, as a phone does. Gives the way to wake them. */
async function suspend(page: Page) {
  const browser = await page.context().browser().newBrowserCDPSession();
  const { processInfo } = await browser.send("SystemInfo.getProcessInfo");
  const tabs = processInfo.filter(({ type }) => type === "renderer");
  const signal = (name) => tabs.map(({ id }) => process.kill(id, name));
  signal("SIGSTOP");
  return () => signal("SIGCONT");
}

for (const socket of ["open", "closed"]) {
  test(`a link works while its tab is suspended with its socket ${socket}`, async ({
    run,
    open,
    dir,
    nodeRelay,
  }) => {
    const hash = await writeNoise(join(dir, "a"), 100_000);
    const way = await startUnreliableWay(nodeRelay);
    const page = await open({ link: way.url });
    const { link } = await offerFiles(page, join(dir, "a"));
    const wake = await suspend(page);
    if (socket === "closed") way.cut();

    const receiver = run(["receive", link, ...INTO_OUT], { relay: nodeRelay });
    const { message } = await receiver.event("stalled").finally(() => [way.mend(), wake()]);
    expect(message).toContain("in the background. Waiting up to 11 minutes");
    await receiver.expectStatus(0);
    await expectStage(page, "done");
    expect(await hashFile(join(dir, "out/a"))).toBe(hash);
  });
}

test("a closed tab is not waited for", async ({ run, open, dir }) => {
  await writeNoise(join(dir, "a"), 10);
  const sender = run(["send", "a"]);
  const page = await open({ link: (await sender.event("code")).link });
  await expectStage(page, "asking");
  await page.close();
  await sender.expectStatus(4, "peerLeft");

  const maker = await open();
  const { code } = await offerFiles(maker, join(dir, "a"));
  await maker.close();
  await run(["receive", code, ...INTO_OUT]).expectStatus(3, "codeNotFound");
});
