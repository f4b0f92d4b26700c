import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, hashFile, writeNoise } from "./support/fixtures.ts";
import {
  accept,
  button,
  card,
  confirmPairing,
  expectAccessible,
  expectFailure,
  expectStage,
  hashDownload,
  invitation,
  test,
} from "./support/page.ts";
import { Device, FIXTURES, restoreFixture } from "./support/pairing.ts";

const row = (page: Page) => page.locator(".device");

async function openDevices(page: Page) {
  await page.reload();
  await button(page, "Devices").click();
}

async function expectListening(page: Page) {
  await expect(page.locator("[data-listening=true]")).toBeVisible();
}

async function sendFrom(page: Page, path: string) {
  await button(page, "Send").click();
  await row(page).locator("input[type=file]").setInputFiles(path);
}

/** Writes the database as version 1 laid it out. */
async function store(page: Page, identity: Buffer, records: Record<string, Buffer>) {
  const plain = Object.entries(records).map(([id, bytes]) => [id, [...bytes]]);
  await page.evaluate(
    async ([identity, records]) => {
      const done = (target, event) => new Promise((it) => target.addEventListener(event, it));
      await done(indexedDB.deleteDatabase("skybridge-devices"), "success");
      const request = indexedDB.open("skybridge-devices", 1);
      request.onupgradeneeded = () => {
        for (const name of ["identity", "pairings"]) request.result.createObjectStore(name);
      };
      await done(request, "success");
      const writing = request.result.transaction(["identity", "pairings"], "readwrite");
      writing.objectStore("identity").put({ bytes: new Uint8Array(identity) }, "own");
      for (const [id, bytes] of records)
        writing.objectStore("pairings").put(new Uint8Array(bytes), id);
      await done(writing, "complete");
      request.result.close();
    },
    [[...identity], plain],
  );
}

test("a pairing link pairs the page, which then sends and receives", async ({ open, run, dir }) => {
  const desk = new Device({ run, dir }, "desk");
  const maker = desk.run("pair", "--name", "desk");
  const page = await open({ link: (await maker.event("code")).link });
  await confirmPairing(page);
  const browser = await maker.event("paired");
  await expect(card(page).locator(".code")).toHaveText(browser.fingerprint);
  await expectAccessible(page);

  const key = await page.evaluate(async () => {
    const result = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const database = await result(indexedDB.open("skybridge-devices"));
    const own = await result(database.transaction("identity").objectStore("identity").get("own"));
    database.close();
    return [own.proof.privateKey.extractable, own.proof.privateKey.algorithm.namedCurve];
  });
  expect(key).toEqual([false, "P-256"]);

  await openDevices(page);
  await expectListening(page);
  const asked = await desk.startSending(browser);
  expect(await hashDownload(await accept(page))).toBe(asked.hash);
  await asked.cli.expectStatus(0);

  await page.getByLabel("without asking").check();
  const download = page.waitForEvent("download");
  const unasked = await desk.startSending(browser);
  expect(await hashDownload(await download)).toBe(unasked.hash);

  const note = page.waitForEvent("download");
  await desk.run("send", "--text", "a note", "--to", browser.name).expectStatus(0);
  expect(readFileSync(await (await note).path(), "utf8")).toBe("a note");

  const hash = await writeNoise(join(dir, "photo"), 300_000);
  await desk.listen();
  await sendFrom(page, join(dir, "photo"));
  await expectFailure(page, "notAllowed");
  await desk.devices("allow", browser.name, "files");
  await sendFrom(page, join(dir, "photo"));
  await expectStage(page, "done");
  expect(await hashFile(join(desk.inbox, "photo"))).toBe(hash);

  const slow = await desk.startSending(browser, ["--limit", "100k"], 2e7);
  await expectStage(page, "moving");
  await button(page, "Revoke").click();
  await button(page, "Revoke it").click();
  await slow.cli.expectStatus(3, "revoked");
  await expect(page.getByText("No device is paired")).toBeVisible();
});

test("two pages pair by a typed code, and one survives being wiped", async ({ open, relay }) => {
  const [maker, joiner] = await Promise.all([
    open(),
    open({ viewport: { width: 360, height: 700 } }),
  ]);
  for (const page of [maker, joiner]) await button(page, "Devices").click();
  async function pair() {
    await button(maker, "Show a pairing code").click();
    await joiner.getByRole("combobox").fill((await invitation(maker)).code);
    await button(joiner, "Pair").click();
    await Promise.all([expectStage(maker, "done"), expectStage(joiner, "done")]);
  }
  await pair();
  await expect(row(joiner)).toContainText(await row(maker).locator(".fingerprint").innerText());

  await button(joiner, "Rename").click();
  await joiner.getByLabel("New name").fill("<b>study</b>");
  await button(joiner, "Save").click();
  await expect(row(joiner).locator(".name")).toHaveText("<b>study</b>");
  await button(joiner, "Reset").click();
  await button(joiner, "Allow classic").click();
  await expect(row(joiner)).toContainText("classic allowed");
  await expectAccessible(joiner);

  const devtools = await joiner.context().newCDPSession(joiner);
  await devtools.send("Storage.clearDataForOrigin", { origin: relay, storageTypes: "all" });
  await button(joiner, "Settings").click();
  await button(joiner, "Devices").click();
  await expect(joiner.getByText("No device is paired")).toBeVisible();
  await pair();
  await expect(card(maker)).toContainText("another identity is already called");
  await expect(row(maker)).toHaveCount(2);
});

test("the page opens version 1's storage, and reports damage", async ({ open, run, dir }) => {
  const laptop = restoreFixture(new Device({ run, dir }, "laptop", { native: true }));
  const home = join(FIXTURES, "homes-v1", "desk");
  const identity = readFileSync(join(home, "identity.sbid"));
  const [file] = readdirSync(join(home, "devices"));
  const [id, record] = [file.split(".")[0], readFileSync(join(home, "devices", file))];

  const page = await open();
  await store(page, identity, { [id]: record });
  await openDevices(page);
  await expectListening(page);
  const download = page.waitForEvent("download");
  const { hash } = await laptop.startSending({ name: "desk" });
  expect(await hashDownload(await download)).toBe(hash);
  await expectStage(page, "done");

  await store(page, identity, { [id]: record.subarray(0, 100) });
  await openDevices(page);
  await expect(page.getByRole("alert")).toContainText("pairing record is damaged");
  await button(page, "Start afresh…").click();
  await button(page, "Erase").click();
  await expect(page.getByText("No device is paired")).toBeVisible();
});
