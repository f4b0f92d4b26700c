// A device's audit log, over any storage.

import * as wasm from "../wasm/core.js";
import type { SecurityEvent } from "./core.ts";
import { type SkyBridgeError, toSkyBridgeError } from "./errors.ts";

/** Long enough to keep ordinary events off the connect path, and to write several at once. */
const BATCH_MS = 100;
/** So many events are kept for another try while the log cannot be written. */
const MAX_UNWRITTEN = 256;

/** Nothing else changes the files while `work` runs. */
type WithFiles = <Result>(
  mode: IDBTransactionMode,
  work: (files: Map<string, unknown>) => Result,
) => Promise<Result>;

export class AuditLog {
  readonly #withFiles: WithFiles;
  #onFault: ((error: SkyBridgeError) => void) | undefined;
  #unwritten: SecurityEvent[] = [];
  #failed: SecurityEvent[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #writing: Promise<unknown> = Promise.resolve();

  /** A log that cannot be written stops only a downgrade. `onFault` hears of the first failure. */
  constructor(withFiles: WithFiles, onFault: (error: SkyBridgeError) => void) {
    this.#withFiles = withFiles;
    this.#onFault = onFault;
  }

  record(event: SecurityEvent): void {
    this.#unwritten.push(event);
    if (event.severity === "info") this.#timer ??= setTimeout(() => void this.flush(), BATCH_MS);
    else void this.flush();
  }

  /** Writes what is waiting, and gives the log's head if every event so far is stored. */
  flush(): Promise<string | undefined> {
    clearTimeout(this.#timer);
    const events = this.#unwritten;
    [this.#timer, this.#unwritten] = [undefined, []];
    return this.#inTurn(async () => {
      const all = [...this.#failed.slice(-MAX_UNWRITTEN), ...events];
      this.#failed = all;
      const head = await this.#withFiles("readwrite", (files) =>
        wasm.appendAudit(files, Date.now(), all),
      );
      this.#failed = [];
      return head;
    });
  }

  /** Whether the log has the entry `NUMBER:HASH`, if it can be read. */
  holds(head: string): Promise<boolean | undefined> {
    return this.#inTurn(() => this.#withFiles("readonly", (files) => wasm.auditHolds(files, head)));
  }

  keepCheckpoint(json: string): void {
    void this.#inTurn(() =>
      this.#withFiles("readwrite", (files) => wasm.keepCheckpoint(files, json)),
    );
  }

  /** Resolves when all that was recorded is stored. */
  async settled(): Promise<void> {
    await (this.#unwritten.length > 0 ? this.flush() : this.#writing);
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    const written = this.#writing.then(work).catch((thrown) => {
      this.#onFault?.(toSkyBridgeError(thrown));
      this.#onFault = undefined;
      return undefined;
    });
    this.#writing = written;
    return written;
  }
}
