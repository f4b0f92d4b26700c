// What a runtime supplies to send or save files. Every rule is in the core: these only do as told.
// Each type's fields are explained in `crates/core/transfer`.

import type * as core from "../core.ts";

export type MaybePromise<Value> = Value | Promise<Value>;

/** Its methods are called one at a time. */
export interface FileSource {
  /**
   * What a folder holds or, for `undefined`, what the user chose, in pages of about a thousand.
   * A `SkyBridgeError` ends the transfer. Any other error leaves the folder out, for that reason.
   */
  list(
    folder: number | undefined,
    followLinks: boolean,
  ): Iterable<core.SourceEntry[]> | AsyncIterable<core.SourceEntry[]>;
  /** A range that fails has an `error` in its part. The next call may reuse the result's buffer. */
  read(ranges: core.SourceRange[]): MaybePromise<core.ReadResult>;
  /** What is at an absolute path. Needed only by a source that gives its entries a `path`. */
  fetch?(path: Uint8Array, limit: number): core.Fetched;
  /** The transfer is over, for better or worse. A read may still be under way. */
  release?(): void;
}

/**
 * `inspect`, `read` and `write` are called one at a time. So is `apply`, but alongside them. An
 * error ends the transfer, and should be a `SkyBridgeError` with the code `diskFull` or `storage`.
 */
export interface FileStore {
  readonly traits: core.StoreTraits;
  /** Needed only with the layout `folder`, like `read`. */
  inspect?(paths: string[]): MaybePromise<(core.StoredEntry | undefined)[]>;
  read?(ranges: core.StoreRange[]): MaybePromise<core.ReadResult>;
  /** `data` holds the pieces end to end, and is the store's to keep. */
  write(pieces: core.WritePiece[], data: Uint8Array): MaybePromise<void>;
  /** Needed if `traits` has `space`. */
  space?(): MaybePromise<core.StoreSpace | undefined>;
  /** Gives the steps that were not done because of their names. */
  apply(steps: core.StoreStep[]): MaybePromise<core.UndoneStep[]>;
  /** The transfer has failed. A folder, whose calls have all ended, keeps what can be resumed. */
  abandon?(): MaybePromise<void>;
}
