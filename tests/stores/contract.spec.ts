// What `crates/core/transfer/src/receive/store.rs` asks of a store, held against all four.

import { test as base, expect } from "../support/fixtures.ts";
import { nativeFolder, nodeFolder, pickedFolder, privateStorage } from "./implementations.ts";

/** `isShared`: other transfers save in the same place, and files stay there afterwards. */
const STORES = {
  "Node's folder": { start: nodeFolder, isShared: true, links: true, times: true },
  "the native folder": { start: nativeFolder, isShared: true, links: true, times: true },
  "a browser's picked folder": { start: pickedFolder, isShared: true, links: false, times: false },
  "a browser's storage": { start: privateStorage, isShared: false, links: false, times: true },
};

const STAGING = ".skybridge-partial-1";
const IN_2001 = Date.UTC(2001, 1, 3, 4, 5, 6);

const claim = (more?) => ({
  type: "claim",
  path: STAGING,
  fresh: true,
  disposable: false,
  ...more,
});
const taken = (...positions) => positions.map((position) => ({ position, cause: "taken" }));

class Store {
  #store;
  #files = 0;

  constructor(store) {
    this.#store = store;
    this.traits = store.traits;
    this.abandon = store.abandon;
  }

  async apply(...steps) {
    return (await this.#store.ask({ type: "apply", steps })).undone;
  }

  /** Each piece is a whole file unless it says otherwise. */
  async write(...pieces) {
    await this.#store.ask({
      type: "write",
      pieces: pieces.map(({ text, ...piece }) => ({
        offset: 0,
        length: text.length,
        first: true,
        last: true,
        ...piece,
      })),
      data: new TextEncoder().encode(pieces.map(({ text }) => text).join("")),
    });
  }

  /** Writes a file aside and names it, as a transfer does. */
  async save(to, text, more?) {
    const from = `${STAGING}/saved-${this.#files++}`;
    await this.write({ path: from, text, modified: more?.modified });
    return this.apply({ type: "rename", from, to, replaces: more?.replaces });
  }

  async inspect(...paths) {
    const { found } = await this.#store.ask({ type: "inspect", paths });
    return found.map((entry) => entry ?? null);
  }

  async read(...ranges) {
    const { result } = await this.#store.ask({ type: "read", ranges });
    const data = Buffer.from(result.data);
    let end = 0;
    return result.parts.map(({ length }) => {
      end += length;
      return data.toString("utf8", end - length, end);
    });
  }

  texts(...paths) {
    return this.read(...paths.map((path) => ({ path, offset: 0, length: 1000 })));
  }
}

for (const [name, { start, isShared, links, times }] of Object.entries(STORES)) {
  const test = base.extend({
    async open({ dir, context }, use) {
      const openOne = await start({ dir, context });
      const opened = [];
      await use(async () => {
        opened.push(new Store(await openOne()));
        return opened.at(-1);
      });
      for (const store of opened) await store.abandon();
    },
    async store({ open }, use) {
      const store = await open();
      expect(await store.apply(claim())).toEqual([]);
      await use(store);
    },
  });

  test.describe(name, () => {
    test("says what it can hold", async ({ store }) => {
      const { layout, links: hasLinks = false, times: hasTimes = false } = store.traits;
      expect([layout, hasLinks, hasTimes]).toEqual(["folder", links, times]);
    });

    test("tells files, folders and nothing apart", async ({ store }) => {
      await store.apply({ type: "makeFolder", path: "é 日本" });
      await store.save("é 日本/empty", "");
      await store.save("file", "abc");
      const paths = ["é 日本", "é 日本/empty", "file", "missing", "missing/a", "file/a"];
      expect(await store.inspect(...paths)).toMatchObject([
        { kind: "folder" },
        { kind: "file", stamp: { size: 0 } },
        { kind: "file", stamp: { size: 3 } },
        null,
        null,
        null,
      ]);
    });

    test("reads short only at a file's end", async ({ store }) => {
      await store.save("a", "abcdef");
      const range = (path, offset) => ({ path, offset, length: 3 });
      const ranges = [range("a", 1), range("missing", 0), range("a", 4), range("a", 6)];
      expect(await store.read(...ranges)).toEqual(["bcd", "", "ef", ""]);
    });

    test("keeps interleaved and resumed pieces apart", async ({ store }) => {
      let seed = 1;
      const random = (bound) => {
        seed = (seed * 48271) % 0x7fffffff;
        return seed % bound;
      };
      const files = [0, 1, 2].map((at) => ({ path: `${STAGING}/${at}`, text: "", isOpen: false }));
      for (let round = 0; round < 20; round++) {
        const pieces = Array.from({ length: 1 + random(4) }, () => {
          const file = files[random(files.length)];
          const [first, last] = [!file.isOpen, random(3) === 0];
          const offset = first ? random(file.text.length + 1) : file.text.length;
          const text = random(1e6).toString(36).slice(random(5));
          Object.assign(file, { text: file.text.slice(0, offset) + text, isOpen: !last });
          return { path: file.path, offset, first, last, text };
        });
        await store.write(...pieces);
      }
      for (const { path, text, isOpen } of files) {
        await store.write({ path, offset: text.length, first: !isOpen, text: "" });
        expect(await store.texts(path)).toEqual([text]);
      }
    });

    test("gives no name that is taken, and goes on with later steps", async ({ store }) => {
      await store.save("file", "old");
      await store.apply({ type: "makeFolder", path: "folder" });
      const from = `${STAGING}/new`;
      await store.write({ path: from, text: "new" });
      const undone = await store.apply(
        { type: "rename", from, to: "file" },
        { type: "rename", from, to: "folder" },
        { type: "makeFolder", path: "file" },
        { type: "makeFolder", path: "folder" },
        { type: "rename", from, to: "folder/free" },
      );
      expect(undone).toEqual(taken(0, 1, 2, 3));
      expect(await store.texts("file", "folder/free")).toEqual(["old", "new"]);
      expect(await store.inspect(from)).toEqual([null]);
    });

    test("replaces only the version that was seen", async ({ store }) => {
      await store.save("a", "first");
      const [{ stamp: replaces }] = await store.inspect("a");
      expect(await store.save("a", "the second", { replaces })).toEqual([]);
      expect(await store.save("a", "third", { replaces })).toEqual(taken(0));
      expect(await store.texts("a")).toEqual(["the second"]);
    });

    test("removes a file, if it is there", async ({ store }) => {
      const remove = { type: "remove", path: `${STAGING}/a` };
      await store.write({ path: remove.path, text: "a" });
      expect(await store.apply(remove, remove)).toEqual([]);
      expect(await store.inspect(remove.path)).toEqual([null]);
    });

    test("keeps what has arrived for a later transfer", async ({ store, open }) => {
      const path = `${STAGING}/a`;
      await store.save("whole", "whole");
      await store.write({ path, text: "begun, torn", last: false });
      await store.abandon();

      const later = await open();
      expect(await later.apply(claim({ fresh: false }))).toEqual([]);
      expect(await later.texts("whole", path)).toEqual(["whole", "begun, torn"]);
      await later.write({ path, offset: 5, text: "!" });
      expect(await later.texts(path)).toEqual(["begun!"]);
    });

    if (times) {
      test("dates a file, and no other version of it", async ({ store }) => {
        const stamp = async () => (await store.inspect("a"))[0].stamp;
        await store.save("a", "abc", { modified: IN_2001 });
        const seen = await stamp();
        expect(seen.modified).toBe(IN_2001);
        for (const modified of [IN_2001 + 2000, IN_2001 + 4000]) {
          await store.apply({ type: "setAttributes", path: "a", modified, onlyIf: seen });
          expect((await stamp()).modified).toBe(IN_2001 + 2000);
        }
      });
    }

    if (links) {
      test("shows a link as it is, and never goes through one", async ({ store }) => {
        await store.apply({ type: "makeFolder", path: "real" });
        await store.save("real/a", "a");
        await store.apply({ type: "makeLink", path: "link", target: "real" });
        expect(await store.inspect("link", "link/a")).toMatchObject([
          { kind: "link", target: "real" },
          null,
        ]);
        await expect(store.save("link/b", "b")).rejects.toThrow("link/b");
        expect(await store.inspect("real/b")).toEqual([null]);
      });
    }

    if (isShared) {
      test("lends a staging folder to one transfer at a time", async ({ store, open }) => {
        const other = await open();
        const missing = claim({ path: `${STAGING}0`, fresh: false });
        expect(await other.apply(claim(), claim({ fresh: false }), missing)).toEqual(
          taken(0, 1, 2),
        );
        await store.abandon();
        expect(await other.apply(claim(), claim({ fresh: false }))).toEqual(taken(0));
      });

      test("leaves only named files when it is closed", async ({ store }) => {
        await store.save("a", "a");
        await store.write({ path: `${STAGING}/left`, text: "left" });
        await store.apply({ type: "flush", paths: ["a", ""] }, { type: "close" });
        expect(await store.inspect("a", STAGING)).toMatchObject([{ kind: "file" }, null]);
      });

      test("clears away what cannot resume", async ({ open }) => {
        const store = await open();
        await store.apply(claim({ disposable: true }));
        await store.write({ path: `${STAGING}/stream`, text: "begun", last: false });
        await store.abandon();
        expect(await (await open()).inspect(STAGING)).toEqual([null]);
      });
    }
  });
}
