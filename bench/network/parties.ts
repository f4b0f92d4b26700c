// The command lines and Chromium, run on a site's computer as a user would run them.

import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium, type Page } from "@playwright/test";
import { findChromium } from "../../scripts/lib/programs.mjs";
import { visit } from "../browser/tab.ts";
import { NODE, Program } from "../lib/program.ts";
import { RELAY_URL, SERVER } from "./internet.ts";
import type { Site } from "./site.ts";

const TIMEOUT_SECONDS = 120;
const FLAGS = [
  "--disable-quic",
  "--ignore-certificate-errors",
  // Or it takes one of the relay's two addresses for local, and keeps the other's page from it.
  `--ip-address-space-overrides=${SERVER.v4}:443=public,[${SERVER.v6}]:443=public`,
];

/** `program` is Node's command line, unless it is the path of the native program. */
export class Command extends Program {
  constructor(
    { internet, computer, proxy }: Site,
    args: string[],
    program?: string,
    env: NodeJS.ProcessEnv = {},
  ) {
    const child = computer.start([...(program ? [program] : NODE), "--json", ...args], {
      SKYBRIDGE_HOME: mkdtempSync(join(internet.dir, "home-")),
      SKYBRIDGE_RELAY: internet.relaySetting,
      NODE_EXTRA_CA_CERTS: internet.certificate,
      SSL_CERT_FILE: internet.certificate,
      HTTPS_PROXY: proxy,
      ...env,
    });
    super(`skybridge ${args[0]}`, child, TIMEOUT_SECONDS);
  }
}

/** How to start a Chromium that runs on a site's computer. */
export function chromiumOn(site: Site) {
  const home = mkdtempSync(join(site.internet.dir, "chromium-"));
  const executablePath = join(home, "enter");
  const script = `#!/bin/sh\nexec nsenter ${site.computer.entry.join(" ")} "$CHROMIUM" "$@"\n`;
  writeFileSync(executablePath, script, { mode: 0o755 });
  const env = { PATH: process.env.PATH, HOME: home, CHROMIUM: findChromium() };
  return { executablePath, env, args: FLAGS };
}

/** Lends `work` a page in a Chromium of its own, with a lasting profile for it to store files in. */
export async function withPage<T>(site: Site, work: (page: Page) => Promise<T>): Promise<T> {
  const options = chromiumOn(site);
  const context = await chromium.launchPersistentContext(join(options.env.HOME, "profile"), {
    ...options,
    proxy: site.proxy ? { server: site.proxy } : undefined,
  });
  try {
    const settings = JSON.stringify({ version: 1, relay: site.internet.relaySetting });
    await context.addInitScript((it) => localStorage.setItem("skybridge.settings", it), settings);
    return await work(context.pages()[0] ?? (await context.newPage()));
  } finally {
    await context.close();
  }
}

/** Returns the link. */
export async function offerFromPage(page: Page, file: string, path?: string): Promise<string> {
  await visit(page, RELAY_URL, path);
  await page.locator("input[type=file]").setInputFiles(file);
  return page.locator("article .address").innerText();
}

export function pathOfPage(page: Page): Promise<string | null> {
  return page.locator("[data-path]").getAttribute("data-path");
}

export function accept(page: Page): Promise<void> {
  return page.getByRole("button", { name: "Accept" }).click();
}
