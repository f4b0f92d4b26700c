// What the page reads back from the browser's storage.

import { afterEach, expect, test, vi } from "vitest";
import { Pack } from "../../web/sdk/src/browser/stores/pack.ts";
import { tidyStorage } from "../../web/sdk/src/browser/stores/private-storage.ts";
import { fuzz, mutations } from "./mutations.ts";

afterEach(() => vi.unstubAllGlobals());

const isSize = (value) => Number.isSafeInteger(value) && value >= 0;

/** A `FileSystemSyncAccessHandle` on `bytes`. */
function handleOn(bytes) {
  return {
    getSize: () => bytes.length,
    read: (target, { at }) => bytes.copy(target, 0, at),
    truncate: (size) => expect(isSize(size) && size <= bytes.length).toBe(true),
  };
}

test("a pack opens with whatever its index holds, and each of its files can be read", () => {
  const lines = [
    [{ op: "folder", path: "top" }],
    [
      { op: "write", path: "a", offset: 0, at: 0, length: 4 },
      { op: "write", path: "a", offset: 2, at: 6, length: 4 },
      { op: "stamp", path: "a", modified: 1, mode: 420 },
    ],
    [
      { op: "rename", path: "a", to: "top/b" },
      { op: "remove", path: "top" },
    ],
  ];
  const honest = Buffer.from(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  return fuzz([honest], (index) => {
    const pack = new Pack(handleOn(Buffer.from("0123456789")), handleOn(index));
    for (const [path, entry] of pack.entries) {
      const { size, modified = 0, mode = 0 } = entry;
      expect(typeof path === "string" && [modified, mode].every(Number.isFinite)).toBe(true);
      expect(pack.read(entry, 0, size)).toHaveLength(size);
    }
    if (index.equals(honest)) {
      expect(`${Buffer.from(pack.read(pack.entries.get("top/b"), 0, 99))}`).toBe("016789");
    }
  });
});

test("a spool is listed only if its label can be shown", async () => {
  const labels = mutations([JSON.stringify({ version: 1, digest: "", name: "a", totalBytes: 9 })]);
  const spool = (key) => ({
    async getFileHandle(name) {
      if (name === "finished") throw new DOMException("", "NotFoundError");
      const text = async () => String(labels[key]);
      return { getFile: () => ({ size: 5, lastModified: Date.now(), text }) };
    },
  });
  const downloads = {
    keys: () => labels.keys(),
    getDirectoryHandle: spool,
    async removeEntry() {},
  };
  vi.stubGlobal("navigator", {
    storage: { getDirectory: () => ({ getDirectoryHandle: () => downloads }) },
    locks: { request: async (...args) => args.at(-1)({}) },
  });

  const listed = await tidyStorage();
  expect(listed[0]).toMatchObject({ key: 0, name: "a", heldBytes: 5, totalBytes: 9 });
  const isSound = ({ name, heldBytes, totalBytes }) =>
    typeof name === "string" && [heldBytes, totalBytes ?? 0].every(isSize);
  expect(listed.filter((entry) => !isSound(entry))).toEqual([]);
});

test("every stored setting is read as text", async () => {
  const tab = new EventTarget();
  vi.stubGlobal("window", tab);
  vi.stubGlobal("location", { href: "http://127.0.0.1/" });
  const { settings } = await import("../../web/app/src/state/settings.ts");
  const honest = JSON.stringify({ version: 1, name: "a", circuit: "on", policy: "strict" });
  await fuzz([honest], (stored) => {
    vi.stubGlobal("localStorage", { getItem: () => stored });
    tab.dispatchEvent(Object.assign(new Event("storage"), { key: "skybridge.settings" }));
    expect(Object.values(settings.value).filter((it) => typeof it !== "string")).toEqual([]);
    if (stored === honest) expect(settings.value.policy).toBe("strict");
  });
});
