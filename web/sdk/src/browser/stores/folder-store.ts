import type * as core from "../../core.ts";
import type { FileStore } from "../../transfer/files.ts";
import { readRanges } from "../../transfer/picked-source.ts";
import { readSlice } from "../../transfer/read-ahead.ts";
import { stillHolds } from "../../transfer/stamps.ts";
import { plain } from "../bytes.ts";
import { tryLock } from "../locks.ts";
import { isDomError, withBytes } from "./common.ts";

type Folder = FileSystemDirectoryHandle;
type Step<Type> = Extract<core.StoreStep, { type: Type }>;
type Movable = FileSystemFileHandle & { move?(folder: Folder, name: string): Promise<void> };

/** Saves into a folder that the user picked. A browser can set neither times nor modes there. */
export class FolderStore implements FileStore {
  // The picker's API refuses what Windows refuses, on every system.
  readonly traits: core.StoreTraits = { layout: "folder", names: "windows" };
  readonly #root: Folder;
  readonly #folders = new Map<string, Folder>();
  readonly #writing = new Map<string, FileSystemWritableFileStream>();
  #claim: { path: string; disposable: boolean; release(): void } | undefined;

  constructor(root: Folder) {
    this.#root = root;
  }

  inspect(paths: string[]): Promise<(core.StoredEntry | undefined)[]> {
    return Promise.all(
      paths.map((path) =>
        this.#find(path).catch((thrown) => {
          if (isRefusedName(thrown)) return undefined;
          throw thrown;
        }),
      ),
    );
  }

  read(ranges: core.StoreRange[]): Promise<core.ReadResult> {
    return readRanges(ranges, async ({ path, offset, length }) =>
      readSlice(await (await this.#file(path)).getFile(), offset, length),
    );
  }

  async write(pieces: core.WritePiece[], data: Uint8Array): Promise<void> {
    for (const [{ path, offset, last }, bytes] of withBytes(pieces, data)) {
      const file = this.#writing.get(path) ?? (await this.#begin(path, offset));
      await file.write({ type: "write", position: offset, data: plain(bytes) });
      if (!last) continue;
      this.#writing.delete(path);
      await file.close();
    }
  }

  /** A browser cannot look and rename in one step, so its transfers take turns at that. */
  async apply(steps: core.StoreStep[]): Promise<core.UndoneStep[]> {
    const undone: core.UndoneStep[] = [];
    for (const [position, step] of steps.entries()) {
      const cause = await navigator.locks.request(`names:${this.#root.name}`, () =>
        this.#try(step),
      );
      if (cause) undone.push({ position, cause });
    }
    return undone;
  }

  /** A browser keeps what was written only if the file is closed. */
  async abandon(): Promise<void> {
    await Promise.allSettled([...this.#writing.values()].map((file) => file.close()));
    await this.#letGo(this.#claim?.disposable ?? false);
  }

  async #try(step: core.StoreStep): Promise<core.NameObstacle | undefined> {
    try {
      return (await this.#carryOut(step)) ? undefined : "taken";
    } catch (thrown) {
      if (isRefusedName(thrown) && (step.type === "rename" || step.type === "makeFolder"))
        return "refused";
      throw thrown;
    }
  }

  /** False if the name is taken. */
  async #carryOut(step: core.StoreStep): Promise<boolean> {
    if (step.type === "claim") return this.#stake(step);
    if (step.type === "makeFolder") {
      if (await this.#find(step.path)) return false;
      await this.#folder(step.path, true);
    } else if (step.type === "rename") {
      const found = await this.#find(step.to);
      if (found && !(step.replaces && stillHolds(step.replaces, found.stamp))) return false;
      await this.#move(step.from, step.to);
    } else if (step.type === "remove") {
      if (await this.#find(step.path)) await this.#remove(step.path);
    } else if (step.type === "close") {
      await this.#letGo(true);
    }
    return true;
  }

  async #stake({ path, fresh, disposable }: Step<"claim">): Promise<boolean> {
    await this.#letGo(false);
    this.#folders.delete(path);
    if (fresh === Boolean(await this.#find(path))) return false;
    // A folder's name may begin with a hyphen, and a lock's may not.
    const release = await tryLock(`folder:${this.#root.name}/${path}`);
    if (!release) return false;
    this.#claim = { path, disposable, release };
    await this.#folder(path, true);
    return true;
  }

  async #letGo(removes: boolean): Promise<void> {
    const claim = this.#claim;
    this.#claim = undefined;
    try {
      if (claim && removes) await this.#remove(claim.path, { recursive: true });
    } finally {
      claim?.release();
    }
  }

  async #find(path: string): Promise<core.StoredEntry | undefined> {
    try {
      const { size, lastModified: modified } = await (await this.#file(path)).getFile();
      return { kind: "file", stamp: { size, modified } };
    } catch (thrown) {
      if (isDomError(thrown, "NotFoundError")) return undefined;
      if (!isDomError(thrown, "TypeMismatchError")) throw thrown;
    }
    // Either it is a folder, or something on the way to it is a file.
    const folder = await this.#folder(path).catch(() => undefined);
    return folder && { kind: "folder", stamp: { size: 0 } };
  }

  async #begin(path: string, offset: number): Promise<FileSystemWritableFileStream> {
    const handle = await this.#file(path, true);
    const file = await handle.createWritable({ keepExistingData: offset > 0 });
    this.#writing.set(path, file);
    if (offset > 0) await file.truncate(offset);
    return file;
  }

  async #move(from: string, to: string): Promise<void> {
    const source: Movable = await this.#file(from);
    const [parent, name] = split(to);
    try {
      if (source.move) return await source.move(await this.#folder(parent), name);
    } catch (thrown) {
      // Some browsers move files only within their private storage.
      if (!isDomError(thrown, "NotSupportedError", "NotAllowedError")) throw thrown;
    }
    const copy = await (await this.#file(to, true)).createWritable();
    await (await source.getFile()).stream().pipeTo(copy);
    await this.#remove(from);
  }

  async #remove(path: string, options?: FileSystemRemoveOptions): Promise<void> {
    const [parent, name] = split(path);
    await (await this.#folder(parent)).removeEntry(name, options);
    this.#folders.delete(path);
  }

  async #file(path: string, create = false): Promise<FileSystemFileHandle> {
    const [parent, name] = split(path);
    const folder = await this.#folder(parent);
    return folder.getFileHandle(name, { create });
  }

  async #folder(path: string, create = false): Promise<Folder> {
    const known = path === "" ? this.#root : this.#folders.get(path);
    if (known) return known;
    const [parent, name] = split(path);
    const above = await this.#folder(parent);
    const folder = await above.getDirectoryHandle(name, { create });
    this.#folders.set(path, folder);
    return folder;
  }
}

function split(path: string): [parent: string, name: string] {
  const slash = path.lastIndexOf("/");
  return [path.slice(0, Math.max(slash, 0)), path.slice(slash + 1)];
}

/** A browser bars pages from making shortcuts and some other kinds of file. */
function isRefusedName(thrown: unknown): boolean {
  return thrown instanceof TypeError;
}
