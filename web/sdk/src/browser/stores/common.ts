import type { NameRules, Offer, Provenance, WritePiece } from "../../core.ts";
import { messageOf, SkyBridgeError } from "../../errors.ts";
import type { CallEvent, Prospect } from "../../events.ts";
import type { FileStore } from "../../transfer/files.ts";

export interface StoreContext {
  offer: Offer;
  provenance: Provenance;
  prospect: Prospect;
  tell(event: CallEvent): void;
  ended: AbortSignal;
}

/** The rules of the system on which a download will be saved or unpacked. */
export function localNameRules(): NameRules {
  const { userAgent } = navigator;
  if (/Mac|iPhone|iPad/.test(userAgent)) return "apple";
  return /Linux/.test(userAgent) && !/Android/.test(userAgent) ? "posix" : "windows";
}

export function* withBytes(pieces: WritePiece[], data: Uint8Array) {
  let at = 0;
  for (const piece of pieces) {
    yield [piece, data.subarray(at, at + piece.length)] as const;
    at += piece.length;
  }
}

export function isDomError(thrown: unknown, ...names: string[]): boolean {
  return thrown instanceof DOMException && names.includes(thrown.name);
}

/** The peer reads these messages too. */
export function toStorageError(thrown: unknown): SkyBridgeError {
  if (thrown instanceof SkyBridgeError) return thrown;
  if (isDomError(thrown, "QuotaExceededError")) {
    const message =
      "The receiver's disk, or its browser's share of it, is full. Make room, then send again.";
    return new SkyBridgeError("diskFull", message);
  }
  return new SkyBridgeError(
    "storage",
    `The receiver's browser could not save: ${messageOf(thrown)}`,
  );
}

/** Gives the browser's exceptions the codes that the rest of SkyBridge knows. */
export function withStorageErrors(store: FileStore): FileStore {
  const guard = <Args extends unknown[], Result>(call: (...args: Args) => Result) => {
    return async (...args: Args): Promise<Awaited<Result>> => {
      try {
        return await call.apply(store, args);
      } catch (thrown) {
        throw toStorageError(thrown);
      }
    };
  };
  return {
    traits: store.traits,
    inspect: store.inspect && guard(store.inspect),
    read: store.read && guard(store.read),
    write: guard(store.write),
    apply: guard(store.apply),
    // The failure that led here is the one to report.
    abandon: () => guard(() => store.abandon?.())().catch(() => {}),
  };
}
