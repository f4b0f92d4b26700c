// Uses the page as a person would.

import { createHash } from "node:crypto";
import { join } from "node:path";
import { promisify } from "node:util";
import { AxeBuilder } from "@axe-core/playwright";
import type {
  BrowserContext,
  BrowserContextOptions,
  Download,
  Locator,
  Page,
} from "@playwright/test";
import { open as openZip } from "yauzl";
import type { Cli } from "./cli.ts";
import { test as base, expect, hashFile, IS_ISOLATED } from "./fixtures.ts";
import type { Device } from "./pairing.ts";

type Path = "auto" | "relay" | "webrtc";

interface OpenOptions extends BrowserContextOptions {
  /** A link, or a page's address. The workerd relay's page unless given. */
  link?: string;
  path?: Path;
  /** Runs in the window before the page does. */
  init?: () => void;
  /** A folder for a lasting profile. Without one, the page's storage is small and in memory. */
  profile?: string;
}

export const test = base.extend<{ open: (options?: OpenOptions) => Promise<Page> }>({
  /** Opens the page in a browser profile of its own. An exception or a CSP breach fails the test. */
  open: async ({ browser, playwright, launchOptions, relay, dir }, use) => {
    const contexts: BrowserContext[] = [];
    const faults: string[] = [];
    await use(async ({ link = relay, path, init, profile, ...options } = {}) => {
      const context = profile
        ? await playwright.chromium.launchPersistentContext(join(dir, profile), {
            ...launchOptions,
            ...options,
          })
        : await browser.newContext(options);
      contexts.push(context);
      if (init) await context.addInitScript(init);
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (message) => {
        if (message.text().includes("Content Security Policy")) faults.push(message.text());
      });
      await page.goto(withPath(link, path));
      return page;
    });
    await Promise.all(contexts.map((context) => context.close()));
    expect(faults).toEqual([]);
  },
});

export function withPath(link: string, path: Path = "auto") {
  const url = new URL(link);
  if (path !== "auto" || !IS_ISOLATED) url.searchParams.set("path", IS_ISOLATED ? path : "relay");
  return url.href;
}

export function button(page: Page, name: string) {
  return page.getByRole("button", { name, exact: true });
}

/** The newest session. */
export function card(page: Page) {
  return page.getByRole("article").first();
}

export async function expectStage(page: Page, stage: string, timeout?: number) {
  await expect(card(page)).toHaveAttribute("data-stage", stage, { timeout });
}

export async function expectFailure(page: Page, code: string) {
  await expect(card(page).locator("[data-code]")).toHaveAttribute("data-code", code);
}

export async function invitation(page: Page) {
  await expectStage(page, "inviting");
  const text = (selector: string) => card(page).locator(selector).innerText();
  return { code: await text(".code"), link: await text(".address") };
}

export async function offerFiles(page: Page, paths: string | string[]) {
  const before = await page.getByRole("article").count();
  await page.locator("input[type=file]").setInputFiles(paths);
  await expect(page.getByRole("article")).toHaveCount(before + 1);
  return invitation(page);
}

/** Answers the question that a pairing link asks. */
export async function confirmPairing(page: Page) {
  await expectStage(page, "confirming");
  await button(page, "Pair").click();
  await expectStage(page, "done");
}

/** As the browser does it: over whatever is in the middle of `target`. */
export async function drop(target: Locator, ...files: string[]) {
  await target.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await target.boundingBox();
  const devtools = await target.page().context().newCDPSession(target.page());
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", {
      type,
      x: x + width / 2,
      y: y + height / 2,
      data,
    });
  }
}

/** Presses the keys, with a text or else an image on the clipboard. */
export async function paste(page: Page, text?: string) {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate(async (text) => {
    if (text) return navigator.clipboard.writeText(text);
    const canvas = new OffscreenCanvas(160, 90);
    canvas.getContext("2d").fillRect(0, 0, 160, 90);
    await navigator.clipboard.write([new ClipboardItem({ "image/png": canvas.convertToBlob() })]);
  }, text);
  await page.keyboard.press("ControlOrMeta+V");
}

/** Pairs with a command line's device by its words. Returns what that device calls the page. */
export async function pairWith(page: Page, device: Device) {
  const maker = device.run("pair", "--name", device.name);
  await button(page, "Devices").click();
  await page.getByRole("combobox").fill((await maker.event("code")).code);
  await button(page, "Pair").click();
  await expectStage(page, "done");
  await button(page, "Dismiss").click();
  return maker.event("paired");
}

export async function enterCode(page: Page, code: string) {
  await page.getByLabel("Code from the sender").fill(code);
  await button(page, "Receive").click();
}

/** Types a sender's code, and waits for its offer. */
export async function offerTo(page: Page, sender: Cli) {
  await enterCode(page, (await sender.event("code")).code);
  await expectStage(page, "asking");
  return sender;
}

/** One click, and then a download. */
export async function accept(page: Page, name = "Accept") {
  const download = page.waitForEvent("download", { timeout: 0 });
  await button(page, name).click();
  return download;
}

export async function hashDownload(download: Download) {
  return hashFile(await download.path());
}

/** Each member's SHA-256, time and mode by name, as a ZIP reader that is not ours finds them. */
export async function readZip(path: string) {
  const zip = await promisify(openZip)(path, { lazyEntries: true });
  const members = {};
  await new Promise((resolve, reject) => {
    const read = async (entry) => {
      const hash = createHash("sha256");
      if (entry.uncompressedSize > 0) {
        for await (const chunk of await promisify(zip.openReadStream).call(zip, entry))
          hash.update(chunk);
      }
      const mode = entry.externalFileAttributes >>> 16;
      members[entry.fileName] = {
        hash: hash.digest("hex"),
        modified: entry.getLastModDate(),
        mode,
      };
      zip.readEntry();
    };
    zip.on("entry", (entry) => read(entry).catch(reject));
    zip.on("end", resolve).on("error", reject).readEntry();
  });
  return members;
}

/** The Worker that runs the core, once it has started. */
export async function coreWorker(page: Page) {
  await expect.poll(() => page.workers().length).toBe(1);
  return page.workers()[0];
}

/** As in a private window of Firefox or Safari. */
export async function removeStorage(page: Page) {
  await (await coreWorker(page)).evaluate(() => {
    navigator.storage.getDirectory = () => Promise.reject(new DOMException("", "SecurityError"));
  });
}

/** An `init` under which every picker picks in a folder that `pickedFiles` reads. */
export function stubPickers() {
  const folder = async () =>
    (await navigator.storage.getDirectory()).getDirectoryHandle("picked", { create: true });
  window.showDirectoryPicker = folder;
  window.showSaveFilePicker = async ({ suggestedName }) =>
    (await folder()).getFileHandle(suggestedName, { create: true });
}

/** SHA-256 by path. A folder's path ends in a slash. */
export function pickedFiles(page: Page) {
  return page.evaluate(async () => {
    const found = {};
    const walk = async (folder, prefix) => {
      for await (const [name, handle] of folder) {
        if (handle.kind === "directory") {
          found[`${prefix}${name}/`] = "";
          await walk(handle, `${prefix}${name}/`);
          continue;
        }
        const bytes = await (await handle.getFile()).arrayBuffer();
        found[prefix + name] = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
      }
    };
    await walk(await showDirectoryPicker(), "");
    return found;
  });
}

export async function expectAccessible(page: Page) {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const faults = violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`);
  expect(faults).toEqual([]);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect(overflow, "the page scrolls sideways").toBeLessThanOrEqual(0);
}
