// Everything that version 0.1.0 stored opens whole. The fixtures were written by that release.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, hashFile } from "./support/fixtures.ts";
import { accept, button, hashDownload, offerTo, readZip, test } from "./support/page.ts";
import { Device, RUNTIMES } from "./support/pairing.ts";
import { makeAlbum, restoreBrowser, restoreFolder } from "./support/stored-v1.ts";
import { transfer } from "./support/transfer.ts";
import { readTree } from "./support/tree.ts";

function restoreDevice(fixtures, name: string, native: boolean) {
  const device = new Device(fixtures, name, { native });
  restoreFolder(`home-${name}`, device.home);
  return device;
}

const inAlbum = (tree: Record<string, string>) =>
  Object.fromEntries(Object.entries(tree).map(([path, text]) => [`album/${path}`, text]));

for (const { runtime, native } of RUNTIMES) {
  test(`${runtime} keeps its pairings, settings, log and inbox`, async ({ run, dir }) => {
    const bytes = makeAlbum(dir);
    const desk = restoreDevice({ run, dir }, "desk", native);
    const laptop = restoreDevice({ run, dir }, "laptop", !native);
    restoreFolder("inbox-desk", desk.inbox);
    const logOf = (device: Device) => readFileSync(join(device.home, "audit.jsonl"), "utf8");
    const oldLogs = [desk, laptop].map(logOf);

    expect(await laptop.devices()).toMatchObject([{ name: "study", grants: ["files", "view"] }]);
    const names = (await desk.devices()).map(({ name }) => name);
    expect(names.sort()).toEqual(["laptop", "tablet"]);
    const refused = desk.run("send", "--text", "x", "--suite", "classic");
    await refused.expectStatus(3, "policyRefused");

    const listener = await desk.listen("--once");
    const sender = laptop.run("send", "album", "--to", "study");
    await Promise.all([sender.expectStatus(0), listener.expectStatus(0)]);
    expect(readTree(desk.inbox)).toEqual(inAlbum(readTree(join(dir, "album"))));
    expect((await sender.event("done")).transferredBytes).toBeLessThan(bytes - 10_000);
    expect([...sender.events("warning"), ...listener.events("warning")]).toEqual([]);

    for (const [index, device] of [desk, laptop].entries()) {
      expect(logOf(device).startsWith(oldLogs[index])).toBe(true);
      const verify = run(["audit", "verify"], { home: `home-${device.name}` });
      await verify.expectStatus(0);
      const oldEntries = oldLogs[index].split("\n").length - 1;
      expect((await verify.event("verdict")).witnessed.seq).toBeGreaterThan(oldEntries);
    }
  });

  test(`${runtime} resumes a folder that came by code`, async ({ run, dir }) => {
    const bytes = makeAlbum(dir);
    restoreFolder("received", join(dir, "out"));
    const { done } = await transfer(run, ["album"], undefined, { receiver: { native } });
    expect(readTree(join(dir, "out"))).toEqual(inAlbum(readTree(join(dir, "album"))));
    expect(done.transferredBytes).toBeLessThan(bytes - 10_000);
  });
}

test("the page keeps its pairing, settings, log and download", async ({
  run,
  open,
  dir,
  relay,
}) => {
  const bytes = makeAlbum(dir);
  const desk = restoreDevice({ run, dir }, "desk", true);
  const page = await open({ link: new URL("THIRD-PARTY-NOTICES.txt", relay).href });
  await restoreBrowser(page);
  await page.goto(new URL(`/${new URL(page.url()).search}`, relay).href);

  await expect(page.getByRole("listitem")).toContainText("album.zip");
  const sender = await offerTo(page, run(["send", "album"]));
  expect(await sender.event("connected")).toMatchObject({ peerName: "tablet" });
  const members = await readZip(await (await accept(page)).path());
  for (const name of ["album/a.txt", "album/b/c.txt", "album/b/d.txt"]) {
    expect(members[name].hash).toBe(await hashFile(join(dir, name)));
  }
  expect((await sender.event("done")).transferredBytes).toBeLessThan(bytes - 10_000);

  await button(page, "Devices").click();
  await expect(page.locator("[data-listening=true]")).toBeVisible();
  const download = page.waitForEvent("download");
  const { cli, hash } = await desk.startSending({ name: "tablet" });
  expect(await hashDownload(await download)).toBe(hash);
  await cli.expectStatus(0);
  expect(cli.events("warning")).toEqual([]);

  await button(page, "Audit log").click();
  await expect(page.locator("[data-intact=true]")).toContainText("is intact");
  await expect(page.getByRole("listitem").filter({ hasText: /paired/i })).not.toHaveCount(0);
});
