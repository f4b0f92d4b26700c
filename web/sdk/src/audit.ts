// A device's audit log, over any storage, and those who follow its events.

import * as wasm from "../wasm/core.js";
import { checked, type SecurityEvent } from "./core.ts";
import { type SkyBridgeError, toSkyBridgeError } from "./errors.ts";

/** Long enough to keep ordinary events off the connect path, and to write several at once. */
const BATCH_MS = 100;
/** So many events are kept for another try while the log cannot be written. */
const MAX_UNWRITTEN = 256;
const SUBSCRIBER_QUEUE = 256;
/** How often a subscriber that has missed events looks for the notice of that. */
const NOTICE_POLL_MS = 2000;

/** No other process changes the files while `work` runs. */
export interface AuditStorage {
  read<Result>(work: (files: wasm.AuditFiles) => Result): Promise<Result>;
  update<Result>(work: (files: wasm.AuditFiles) => Result): Promise<Result>;
}

export class AuditLog {
  readonly #storage: AuditStorage;
  #onFault: ((error: SkyBridgeError) => void) | undefined;
  readonly #subscribers = new wasm.Subscribers();
  readonly #published = new EventTarget();
  #unwritten: SecurityEvent[] = [];
  #failed: SecurityEvent[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #writing: Promise<unknown> = Promise.resolve();

  /** A log that cannot be written stops only a downgrade. `onFault` hears of the first failure. */
  constructor(storage: AuditStorage, onFault: (error: SkyBridgeError) => void) {
    this.#storage = storage;
    this.#onFault = onFault;
  }

  record(event: SecurityEvent): void {
    this.#unwritten.push(event);
    if (event.severity === "info") this.#timer ??= setTimeout(() => void this.flush(), BATCH_MS);
    else void this.flush();
    this.#subscribers.publish(event);
    this.#published.dispatchEvent(new Event("event"));
  }

  /** Writes what is waiting, and gives the log's head if every event so far is stored. */
  flush(): Promise<string | undefined> {
    clearTimeout(this.#timer);
    const events = this.#unwritten;
    [this.#timer, this.#unwritten] = [undefined, []];
    return this.#inTurn(async () => {
      const all = [...this.#failed.slice(-MAX_UNWRITTEN), ...events];
      this.#failed = all;
      const head = await this.#storage.update((files) => wasm.appendAudit(files, Date.now(), all));
      this.#failed = [];
      return head;
    });
  }

  /** Whether the log has the entry `NUMBER:HASH`, if it can be read. */
  holds(head: string): Promise<boolean | undefined> {
    return this.#inTurn(() => this.#storage.read((files) => wasm.auditHolds(files, head)));
  }

  keepCheckpoint(json: string): void {
    void this.#inTurn(() => this.#storage.update((files) => wasm.keepCheckpoint(files, json)));
  }

  /** Resolves when all that was recorded is stored. */
  async settled(): Promise<void> {
    await (this.#unwritten.length > 0 ? this.flush() : this.#writing);
  }

  /** Events from now on. A slow reader loses the oldest, and is told by an `eventsDropped`. */
  subscribe(capacity = SUBSCRIBER_QUEUE): ReadableStream<SecurityEvent> {
    const subscription = this.#subscribers.subscribe(capacity);
    const cancelled = new AbortController();
    const pull = async (controller: ReadableStreamDefaultController<SecurityEvent>) => {
      while (!cancelled.signal.aborted) {
        const event = subscription.next(Date.now());
        if (event) return controller.enqueue(event);
        await this.#nextEvent();
      }
    };
    const cancel = () => {
      cancelled.abort();
      subscription.free();
    };
    return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
  }

  entries(filter: wasm.AuditFilter = {}): Promise<wasm.AuditEntry[]> {
    return this.#storage.read((files) => checked(wasm.readAudit)(files, filter));
  }

  export(format: wasm.AuditFormat, filter: wasm.AuditFilter = {}): Promise<string> {
    return this.#storage.read((files) => checked(wasm.exportAudit)(files, filter, format));
  }

  verify(paired: [id: string, name: string][]): Promise<[isIntact: boolean, verdict: string[]]> {
    return this.#storage.read((files) => checked(wasm.verifyAudit)(files, paired));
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

  #nextEvent(): Promise<void> {
    return new Promise((resolve) => {
      const signal = AbortSignal.timeout(NOTICE_POLL_MS);
      signal.addEventListener("abort", () => resolve());
      this.#published.addEventListener("event", () => resolve(), { once: true, signal });
    });
  }
}
