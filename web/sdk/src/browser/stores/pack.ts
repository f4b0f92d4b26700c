// A whole folder tree in two files. `data` only grows, and `index` is a log of changes, one JSON
// array of them a line. A file of the browser's for each would cost milliseconds, and could hold
// neither every name nor a time.

import { isSize, openFile, writeAll } from "./private-storage.ts";

/** A run of bytes in `data`. */
export interface Extent {
  at: number;
  length: number;
}

export interface PackEntry {
  kind: "file" | "folder";
  size: number;
  extents: Extent[];
  modified?: number;
  mode?: number;
}

export type Change =
  /** Cuts the file to `offset`, then adds the extent. */
  | ({ op: "write"; path: string; offset: number } & Extent)
  | { op: "folder"; path: string }
  | { op: "stamp"; path: string; modified?: number; mode?: number }
  | { op: "rename"; path: string; to: string }
  | { op: "remove"; path: string };

const NEWLINE = 10;

export class Pack {
  readonly entries = new Map<string, PackEntry>();
  readonly #data: FileSystemSyncAccessHandle;
  readonly #index: FileSystemSyncAccessHandle;
  #dataEnd = 0;
  #indexEnd = 0;
  #unlogged: Change[] = [];

  static async open(folder: FileSystemDirectoryHandle): Promise<Pack> {
    const data = await openFile(folder, "data");
    let index: FileSystemSyncAccessHandle | undefined;
    try {
      index = await openFile(folder, "index");
      return new Pack(data, index);
    } catch (thrown) {
      // While a file is open, it can be neither opened again nor removed.
      data.close();
      index?.close();
      throw thrown;
    }
  }

  private constructor(data: FileSystemSyncAccessHandle, index: FileSystemSyncAccessHandle) {
    this.#data = data;
    this.#index = index;
    this.#replay();
    data.truncate(this.#dataEnd);
    index.truncate(this.#indexEnd);
  }

  /** Gives the place of the bytes, which belong to no file until a change says so. */
  append(bytes: Uint8Array): number {
    const at = this.#dataEnd;
    writeAll(this.#data, bytes, at);
    this.#dataEnd += bytes.length;
    return at;
  }

  change(change: Change): void {
    this.#enact(change);
    this.#unlogged.push(change);
  }

  /** Makes the changes so far survive a reload. */
  log(): void {
    if (this.#unlogged.length === 0) return;
    const line = new TextEncoder().encode(`${JSON.stringify(this.#unlogged.splice(0))}\n`);
    writeAll(this.#index, line, this.#indexEnd);
    this.#indexEnd += line.length;
  }

  read({ size, extents }: PackEntry, offset: number, length: number): Uint8Array {
    const bytes = new Uint8Array(Math.max(0, Math.min(length, size - offset)));
    let skip = offset;
    let filled = 0;
    for (const extent of extents) {
      const taken = Math.min(extent.length - skip, bytes.length - filled);
      if (taken > 0) {
        const read = this.#data.read(bytes.subarray(filled, filled + taken), {
          at: extent.at + skip,
        });
        if (read !== taken) throw new Error("its storage has lost data");
        filled += taken;
      }
      skip = Math.max(0, skip - extent.length);
    }
    return bytes;
  }

  close(): void {
    this.#data.close();
    this.#index.close();
  }

  /** Stops at a torn or damaged line, or at one whose data a crash has lost. */
  #replay(): void {
    const log = new Uint8Array(this.#index.getSize());
    this.#index.read(log, { at: 0 });
    const dataSize = this.#data.getSize();
    for (let end = log.indexOf(NEWLINE); end >= 0; end = log.indexOf(NEWLINE, end + 1)) {
      const changes = parseLine(log.subarray(this.#indexEnd, end));
      const reach = changes?.reduce((most, change) => {
        return change.op === "write" ? Math.max(most, change.at + change.length) : most;
      }, this.#dataEnd);
      if (!changes || reach === undefined || reach > dataSize) return;
      for (const change of changes) this.#enact(change);
      this.#dataEnd = reach;
      this.#indexEnd = end + 1;
    }
  }

  #enact(change: Change): void {
    const entry = this.entries.get(change.path);
    switch (change.op) {
      case "write": {
        const file = entry ?? { kind: "file", size: 0, extents: [] };
        cut(file, change.offset);
        extend(file, change);
        this.entries.set(change.path, file);
        break;
      }
      case "folder":
        if (!entry) this.entries.set(change.path, { kind: "folder", size: 0, extents: [] });
        break;
      case "stamp":
        if (entry) entry.modified = change.modified ?? entry.modified;
        if (entry) entry.mode = change.mode ?? entry.mode;
        break;
      case "rename":
        this.entries.delete(change.path);
        if (entry) this.entries.set(change.to, entry);
        break;
      case "remove":
        this.entries.delete(change.path);
    }
  }
}

function parseLine(line: Uint8Array): Change[] | undefined {
  try {
    const changes = JSON.parse(new TextDecoder().decode(line));
    return Array.isArray(changes) && changes.every(isChange) ? changes : undefined;
  } catch {
    return undefined;
  }
}

function isChange(value: unknown): value is Change {
  const { op, path, to, offset, at, length, modified, mode }: Record<string, unknown> =
    Object(value);
  if (typeof path !== "string") return false;
  if (op === "write") return [offset, at, length].every(isSize);
  if (op === "stamp") return [modified ?? 0, mode ?? 0].every(Number.isFinite);
  return op === "rename" ? typeof to === "string" : op === "folder" || op === "remove";
}

function cut(file: PackEntry, size: number): void {
  for (let last = file.extents.at(-1); last && file.size > size; last = file.extents.at(-1)) {
    const excess = Math.min(last.length, file.size - size);
    last.length -= excess;
    file.size -= excess;
    if (last.length === 0) file.extents.pop();
  }
}

function extend(file: PackEntry, { at, length }: Extent): void {
  const last = file.extents.at(-1);
  if (last && last.at + last.length === at) last.length += length;
  else file.extents.push({ at, length });
  file.size += length;
}
