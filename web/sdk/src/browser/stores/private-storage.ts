// The browser's private storage, in which each download is spooled in a folder that holds
//
//   about.json   what it is for; a folder without one is rubbish
//   data, index  what has arrived (see pack.ts)
//   export       the ZIP, if there is one
//   finished     present once it has been handed to the browser's downloads
//
// Whoever uses a folder holds the Web Lock of its name, which a closed tab gives up by itself.

import { continuesTransfer, type Offer, type Provenance } from "../../core.ts";
import type { Prospect } from "../../events.ts";
import { tryLock } from "../locks.ts";
import { MAX_MEMORY_BYTES, type Unfinished } from "../messages.ts";

const DOWNLOADS = "skybridge-downloads";
/** Version 1 had no provenance. */
const VERSION = 2;
const KEEP_UNFINISHED_MS = 7 * 24 * 3600_000;
/** A browser never says when it has copied a download out, so it is given ample time. */
const KEEP_FINISHED_MS = 5 * 60_000;
const SLOWEST_COPY_BYTES_PER_MS = 5000;
const PROBE_STEP_BYTES = 100_000_000;
const QUICKEST_ZEROING_MS = 15;

interface About {
  version: number;
  /** The same for every offer of the same top-level names. */
  digest: string;
  name: string;
  totalBytes?: number;
  provenance?: Provenance;
}

interface Arrival {
  offer: Offer;
  provenance: Provenance;
}

export interface Spool {
  key: string;
  folder: FileSystemDirectoryHandle;
  release(): void;
}

/** Removes what is out of date, and lists what could be resumed. */
export async function tidyStorage(): Promise<Unfinished[]> {
  return (await survey().catch(() => [])).map(
    ({ digest: _, provenance: __, ...unfinished }) => unfinished,
  );
}

export async function discardUnfinished(key: string): Promise<void> {
  await exclusively(async (downloads) => {
    const release = await tryLock(key);
    if (release) await remove(downloads, key).finally(release);
  });
}

export async function assessStorage(arrival: Arrival, isZip: boolean) {
  const outlook: Pick<Prospect, "storage" | "heldBytes"> = { storage: "missing", heldBytes: 0 };
  try {
    outlook.heldBytes = (await findEarlier(arrival))?.heldBytes ?? 0;
    const bytes = arrival.offer.bytes ?? 0;
    const needed = Math.max(0, bytes - outlook.heldBytes) + (isZip ? bytes : 0);
    outlook.storage = (await hasRoomFor(needed)) ? "fits" : "full";
  } catch {
    // Some private windows have no storage at all.
  }
  return outlook;
}

/** The folder in which this transfer was interrupted, or else a new one. */
export async function takeSpool(arrival: Arrival, name: string): Promise<Spool> {
  const { offer, provenance } = arrival;
  const earlier = await findEarlier(arrival);
  const spool = await lockSpool(earlier?.key);
  const about: About = {
    version: VERSION,
    digest: await digestOf(offer),
    name,
    totalBytes: offer.bytes,
    provenance: earlier?.provenance ?? provenance,
  };
  await putFile(spool.folder, "about.json", JSON.stringify(about)).catch((thrown) => {
    spool.release();
    throw thrown;
  });
  return spool;
}

export function markFinished({ folder }: Spool): Promise<void> {
  return putFile(folder, "finished", "");
}

export async function openFile(folder: FileSystemDirectoryHandle, name: string) {
  return (await folder.getFileHandle(name, { create: true })).createSyncAccessHandle();
}

/** Some browsers report a full disk only by writing less. */
export function writeAll(file: FileSystemSyncAccessHandle, bytes: Uint8Array, at: number): void {
  if (file.write(bytes, { at }) !== bytes.length) throw new DOMException("", "QuotaExceededError");
}

export async function readFile(folder: FileSystemDirectoryHandle, name: string): Promise<File> {
  return (await folder.getFileHandle(name)).getFile();
}

export function isSize(stored: unknown): boolean {
  return Number.isSafeInteger(stored) && Number(stored) >= 0;
}

async function putFile(folder: FileSystemDirectoryHandle, name: string, text: string) {
  const file = await openFile(folder, name);
  try {
    file.truncate(0);
    writeAll(file, new TextEncoder().encode(text), 0);
  } finally {
    file.close();
  }
}

/** A survey locks each folder for a moment, which must not pass for a transfer that is using it. */
async function exclusively<Result>(use: (downloads: FileSystemDirectoryHandle) => Promise<Result>) {
  const root = await navigator.storage.getDirectory();
  const downloads = await root.getDirectoryHandle(DOWNLOADS, { create: true });
  return await navigator.locks.request(DOWNLOADS, () => use(downloads));
}

function lockSpool(wanted?: string): Promise<Spool> {
  return exclusively(async (downloads) => {
    for (let key = wanted ?? crypto.randomUUID(); ; key = crypto.randomUUID()) {
      const release = await tryLock(key);
      if (!release) continue;
      try {
        return { key, release, folder: await downloads.getDirectoryHandle(key, { create: true }) };
      } catch (thrown) {
        release();
        throw thrown;
      }
    }
  });
}

function survey(): Promise<(Unfinished & Pick<About, "digest" | "provenance">)[]> {
  return exclusively(async (downloads) => {
    const keys: string[] = [];
    for await (const key of downloads.keys()) keys.push(key);
    const found = [];
    for (const key of keys) {
      const release = await tryLock(key);
      if (!release) continue;
      const spool = await examine(downloads, key).catch(() => undefined);
      if (!spool || spool.expiresAt < Date.now()) await remove(downloads, key);
      else if (spool.isResumable) found.push(spool);
      release();
    }
    return found;
  });
}

async function examine(downloads: FileSystemDirectoryHandle, key: string) {
  const folder = await downloads.getDirectoryHandle(key);
  const aboutFile = await readFile(folder, "about.json");
  const { version, digest, name, totalBytes, provenance }: About = JSON.parse(
    await aboutFile.text(),
  );
  const spool = { key, digest, name, totalBytes, provenance, heldBytes: 0, isResumable: false };
  // A later version's folder is left alone for as long as one of ours would be.
  if (version !== 1 && version !== VERSION)
    return { ...spool, expiresAt: aboutFile.lastModified + KEEP_UNFINISHED_MS };
  if (typeof name !== "string" || !isSize(totalBytes ?? 0)) return undefined;

  const data = await readFile(folder, "data");
  const finished = await readFile(folder, "finished").catch(() => undefined);
  if (finished) {
    const copyTime = data.size / SLOWEST_COPY_BYTES_PER_MS;
    return { ...spool, expiresAt: finished.lastModified + KEEP_FINISHED_MS + copyTime };
  }
  // A stream, which has no total, cannot resume.
  const isUseless = data.size === 0 || totalBytes === undefined;
  const expiresAt = isUseless ? 0 : data.lastModified + KEEP_UNFINISHED_MS;
  const heldBytes = Math.min(data.size, totalBytes ?? data.size);
  return { ...spool, heldBytes, expiresAt, isResumable: true };
}

/** What cannot be removed now will be met again by the next survey. */
function remove(downloads: FileSystemDirectoryHandle, key: string): Promise<void> {
  return downloads.removeEntry(key, { recursive: true }).catch(() => {});
}

async function findEarlier({ offer, provenance }: Arrival) {
  const digest = await digestOf(offer);
  // A lone file of another size would only wipe what has arrived.
  const mayResize = offer.files > 1 || offer.folders > 0;
  return (await survey()).find((spool) => {
    const isSameSize = spool.totalBytes === offer.bytes;
    if (spool.digest !== digest) return false;
    if (!spool.provenance) return isSameSize;
    return (isSameSize || mayResize) && continuesTransfer(provenance, spool.provenance);
  });
}

async function digestOf({ items }: Offer): Promise<string> {
  const paths = items.map(({ name, folder }) => (folder ? `${name}/` : name));
  const names = new TextEncoder().encode(paths.join("\0"));
  return btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.digest("SHA-256", names))));
}

/** To hinder tracking, a browser may report a quota that it does not have, so room is tried out. */
async function hasRoomFor(bytes: number): Promise<boolean> {
  const spool = await lockSpool();
  try {
    return canGrow(await openFile(spool.folder, "data"), bytes);
  } finally {
    await exclusively((downloads) => remove(downloads, spool.key)).finally(spool.release);
  }
}

/** Closes the probe. */
function canGrow(probe: FileSystemSyncAccessHandle, bytes: number): boolean {
  try {
    if (bytes > MAX_MEMORY_BYTES && isInMemory(probe)) return false;
    probe.truncate(bytes);
    return probe.getSize() === bytes;
  } catch {
    return false;
  } finally {
    probe.close();
  }
}

/**
 * A private window keeps its storage in memory, and no API says so. A disk lengthens a file at
 * once, while memory must be zeroed. A wrong guess costs only the chance to resume.
 */
function isInMemory(probe: FileSystemSyncAccessHandle): boolean {
  return [1, 2, 3].every((step) => {
    const started = performance.now();
    probe.truncate(step * PROBE_STEP_BYTES);
    return performance.now() - started > QUICKEST_ZEROING_MS;
  });
}
