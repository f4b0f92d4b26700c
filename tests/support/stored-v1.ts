// What version 1 of every stored format looks like, as the release that introduced them wrote it.

import { cpSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { FIXTURES } from "./pairing.ts";
import { makeTree } from "./tree.ts";

const STORED = join(FIXTURES, "stored-v1");
const MODIFIED = new Date("2026-01-02T03:04:05.678Z");

const numbers = Array.from({ length: 20_000 }, (_, line) => `${line}\n`).join("");

/** Writes the folder whose transfer was interrupted, and gives its size. */
export function makeAlbum(dir: string) {
  const files = { "album/a.txt": "first", "album/b/c.txt": "second", "album/b/d.txt": numbers };
  makeTree(dir, files);
  setTimes(join(dir, "album"));
  return Object.values(files).join("").length;
}

export function restoreFolder(name: string, to: string) {
  cpSync(join(STORED, name), to, { recursive: true });
  // Git keeps no times, and a journal knows its files by theirs.
  setTimes(to);
}

function setTimes(folder: string) {
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const path = join(folder, name);
    if (statSync(path).isFile()) utimesSync(path, MODIFIED, MODIFIED);
  }
}

/** Fills an empty origin's settings, databases and private files. */
export async function restoreBrowser(page: Page) {
  const stored = JSON.parse(readFileSync(join(STORED, "browser.json"), "utf8"));
  await page.evaluate(async ({ settings, databases, files }) => {
    const done = (target, event) => new Promise((it) => target.addEventListener(event, it));
    const revive = async (value) => {
      if (typeof value === "string") return Uint8Array.fromBase64(value);
      if (value.kty) {
        const algorithm = { name: "ECDSA", namedCurve: "P-256" };
        return crypto.subtle.importKey("jwk", value, algorithm, false, ["sign"]);
      }
      for (const key of Object.keys(value)) value[key] = await revive(value[key]);
      return value;
    };

    Object.assign(localStorage, settings);
    for (const [name, stores] of Object.entries(await revive(databases))) {
      const request = indexedDB.open(name, 1);
      request.onupgradeneeded = () => {
        for (const [storeName, values] of Object.entries(stores)) {
          const store = request.result.createObjectStore(storeName);
          for (const [key, value] of Object.entries(values)) store.put(value, key);
        }
      };
      await done(request, "success");
      request.result.close();
    }
    for (const [path, bytes] of Object.entries(await revive(files))) {
      let folder = await navigator.storage.getDirectory();
      const names = path.split("/");
      for (const name of names.slice(0, -1)) {
        folder = await folder.getDirectoryHandle(name, { create: true });
      }
      const file = await folder.getFileHandle(names.at(-1), { create: true });
      await new Blob([bytes]).stream().pipeTo(await file.createWritable());
    }
  }, stored);
}
