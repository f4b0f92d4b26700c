// `File` objects as something to send, in a browser or in Node.

import type { ReadPart, ReadResult, SourceEntry } from "../core.ts";
import { messageOf } from "../errors.ts";
import { concat } from "./bytes.ts";
import type { FileSource } from "./files.ts";
import { ReadAhead } from "./read-ahead.ts";

const ENTRIES_PER_PAGE = 1000;

/** A file or folder that the user chose. */
export type Picked =
  | { name: string; file: File }
  | { name: string; children: Picked[] }
  | { name: string; error: string };

export function pickedSource(chosen: Picked[]): FileSource {
  const byId: Picked[] = [];
  const reader = new ReadAhead();

  function describeEntry(picked: Picked): SourceEntry {
    const entry = { id: byId.push(picked) - 1, name: picked.name, stamp: { size: 0 } };
    if ("children" in picked) return { ...entry, kind: "folder" };
    if ("error" in picked) return { ...entry, kind: "file", error: picked.error };
    const { size, lastModified: modified } = picked.file;
    return { ...entry, kind: "file", stamp: { size, modified } };
  }

  return {
    *list(folder) {
      const parent = folder === undefined ? undefined : byId[folder];
      const children = parent && "children" in parent ? parent.children : chosen;
      for (let at = 0; at < children.length; at += ENTRIES_PER_PAGE) {
        yield children.slice(at, at + ENTRIES_PER_PAGE).map(describeEntry);
      }
    },
    read: (ranges) =>
      readRanges(ranges, ({ id, offset, length }) => {
        const picked = byId[id];
        if (!picked || !("file" in picked)) throw new Error("it is not a file");
        return reader.read(picked.file, offset, length);
      }),
  };
}

export const STALE_FILE = "it has changed, or is locked, since it was chosen, so choose it again";

/** Reads all at once. A browser refuses to read a file that has changed, so no stamp is needed. */
export async function readRanges<Range>(
  ranges: Range[],
  readOne: (range: Range) => Promise<Uint8Array>,
): Promise<ReadResult> {
  const read = async (range: Range) => {
    try {
      return await readOne(range);
    } catch (thrown) {
      const isStale = thrown instanceof DOMException && thrown.name === "NotReadableError";
      return isStale ? STALE_FILE : messageOf(thrown);
    }
  };
  const results = await Promise.all(ranges.map(read));
  return {
    data: concat(results.filter((result) => typeof result !== "string")),
    parts: results.map((result): ReadPart => {
      return typeof result === "string" ? { length: 0, error: result } : { length: result.length };
    }),
  };
}
