import type * as core from "../../core.ts";
import { concat } from "../../transfer/bytes.ts";
import type { FileStore } from "../../transfer/files.ts";
import { stillHolds } from "../../transfer/stamps.ts";
import { localNameRules, type StoreContext } from "./common.ts";
import { Pack, type PackEntry } from "./pack.ts";
import {
  markFinished,
  openFile,
  readFile,
  type Spool,
  takeSpool,
  writeAll,
} from "./private-storage.ts";
import { DOWNLOAD_TYPE } from "./sinks.ts";

const READ_BYTES = 1 << 20;
const WORK_SLICE_MS = 50;
/** For the progress of packing: one more entry takes about as long as this many more bytes. */
const ENTRY_COST_BYTES = 30_000;

/** Saves in the browser's private storage, where it outlasts a reload, and downloads when whole. */
export class StorageStore implements FileStore {
  readonly traits: core.StoreTraits = {
    layout: "folder",
    names: localNameRules(),
    times: true,
    modes: true,
  };
  readonly #spool: Spool;
  readonly #pack: Pack;
  readonly #context: StoreContext;
  /** What this offer has made or asked about. An earlier run may have left more. */
  readonly #offered = new Set<string>();
  #staging = "";

  static async open(context: StoreContext): Promise<StorageStore> {
    const spool = await takeSpool(context, context.prospect.name);
    try {
      return new StorageStore(spool, await Pack.open(spool.folder), context);
    } catch (thrown) {
      spool.release();
      throw thrown;
    }
  }

  private constructor(spool: Spool, pack: Pack, context: StoreContext) {
    this.#spool = spool;
    this.#pack = pack;
    this.#context = context;
  }

  inspect(paths: string[]): (core.StoredEntry | undefined)[] {
    return paths.map((path) => {
      const entry = this.#pack.entries.get(path);
      if (entry) this.#offered.add(path);
      return entry && { kind: entry.kind, stamp: { size: entry.size, modified: entry.modified } };
    });
  }

  async read(ranges: core.StoreRange[]): Promise<core.ReadResult> {
    await breathe();
    const parts = ranges.map(({ path, offset, length }) => {
      const entry = this.#pack.entries.get(path);
      return entry ? this.#pack.read(entry, offset, length) : new Uint8Array();
    });
    return { data: concat(parts), parts: parts.map(({ length }) => ({ length })) };
  }

  async write(pieces: core.WritePiece[], data: Uint8Array): Promise<void> {
    await breathe();
    let at = this.#pack.append(data);
    for (const { path, offset, length, last, modified, mode } of pieces) {
      this.#pack.change({ op: "write", path, offset, at, length });
      if (last) this.#pack.change({ op: "stamp", path, modified, mode });
      at += length;
    }
    this.#pack.log();
  }

  async apply(steps: core.StoreStep[]): Promise<core.UndoneStep[]> {
    const undone: core.UndoneStep[] = [];
    for (const [position, step] of steps.entries()) {
      if (step.type === "close") await this.#handOver();
      else if (!this.#carryOut(step)) undone.push({ position, cause: "taken" });
    }
    this.#pack.log();
    return undone;
  }

  /** False if the name is taken. Nothing is flushed: a resume checks what it finds by its hash. */
  #carryOut(step: core.StoreStep): boolean {
    const pack = this.#pack;
    switch (step.type) {
      case "claim":
        if (step.fresh) this.#clear();
        this.#staging = step.path;
        pack.change({ op: "folder", path: step.path });
        break;
      case "makeFolder":
        this.#offered.add(step.path);
        if (pack.entries.has(step.path)) return false;
        pack.change({ op: "folder", path: step.path });
        break;
      case "rename":
        this.#offered.add(step.to);
        if (pack.entries.has(step.to) && !this.#isVersion(step.to, step.replaces)) return false;
        pack.change({ op: "rename", path: step.from, to: step.to });
        break;
      case "setAttributes":
        if (step.onlyIf && !this.#isVersion(step.path, step.onlyIf)) break;
        pack.change({ op: "stamp", path: step.path, modified: step.modified, mode: step.mode });
        break;
      case "remove":
        pack.change({ op: "remove", path: step.path });
    }
    return true;
  }

  #isVersion(path: string, version: core.FileStamp | undefined): boolean {
    const entry = this.#pack.entries.get(path);
    return entry !== undefined && version !== undefined && stillHolds(version, entry);
  }

  abandon(): void {
    this.#pack.close();
    this.#spool.release();
  }

  /** All that is here goes into the download, so another transfer's files cannot stay. */
  #clear(): void {
    for (const path of [...this.#pack.entries.keys()]) this.#pack.change({ op: "remove", path });
  }

  async #handOver(): Promise<void> {
    const { offer, prospect, tell } = this.#context;
    const entries = [...this.#pack.entries].filter(
      ([path]) => this.#offered.has(path) && path.split("/")[0] !== this.#staging,
    );
    // Bare folders are worth a download only if they are all that was offered.
    const isInVain = offer.files + offer.links > 0 && entries.every(([, it]) => it.kind !== "file");
    const first = isInVain ? undefined : entries[0];
    if (first && prospect.isZip) await this.#writeZip(entries);
    this.#pack.close();
    if (first) {
      const file = await readFile(this.#spool.folder, prospect.isZip ? "export" : "data");
      // If a lone file has a numbered twin, that is the version that has just been verified.
      const slices = (entries.at(-1) ?? first)[1].extents.map(({ at, length }) =>
        file.slice(at, at + length),
      );
      // A blob made of files is no copy: the browser reads them from disk as it downloads.
      const blob = new Blob(prospect.isZip ? [file] : slices, { type: DOWNLOAD_TYPE });
      await markFinished(this.#spool);
      tell({
        type: "download",
        name: prospect.isZip ? prospect.name : first[0],
        blob,
        lock: this.#spool.key,
      });
    }
    this.#spool.release();
  }

  async #writeZip(entries: [string, PackEntry][]): Promise<void> {
    const { Archive } = await import("./archive.ts");
    const file = await openFile(this.#spool.folder, "export");
    const total = entries.reduce((sum, [, { size }]) => sum + size + ENTRY_COST_BYTES, 0);
    let done = 0;
    const pace = pacer(() => {
      this.#context.ended.throwIfAborted();
      this.#context.tell({ type: "packing", percent: Math.min(99, (100 * done) / total) });
    });
    try {
      file.truncate(0);
      const archive = new Archive(async (bytes) => {
        writeAll(file, bytes, file.getSize());
        done += bytes.length;
        await pace();
      });
      for (const [path, entry] of entries) {
        await archive.add(
          { path, ...entry },
          entry.kind === "file" ? this.#stream(entry) : undefined,
        );
        done += ENTRY_COST_BYTES;
        await pace();
      }
      await archive.close();
    } catch (thrown) {
      file.truncate(0);
      throw thrown;
    } finally {
      file.close();
    }
  }

  #stream(entry: PackEntry): ReadableStream<Uint8Array> {
    let offset = 0;
    return new ReadableStream({
      pull: (controller) => {
        controller.enqueue(this.#pack.read(entry, offset, READ_BYTES));
        offset += READ_BYTES;
        if (offset >= entry.size) controller.close();
      },
    });
  }
}

/** Storage here is synchronous, so work must pause for the Worker to hear any of its peers. */
function breathe(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
}

function pacer(onPause: () => void): () => Promise<void> {
  let due = 0;
  return async () => {
    if (performance.now() < due) return;
    await breathe();
    onPause();
    due = performance.now() + WORK_SLICE_MS;
  };
}
