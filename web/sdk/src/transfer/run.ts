// What sending and receiving share.

import type { Connection } from "../connection.ts";
import type * as core from "../core.ts";
import { SkyBridgeError, toSkyBridgeError } from "../errors.ts";
import type { CallEvent } from "../events.ts";

/** What a transfer runs on: a connection of its own, or its share of a desktop's. */
export type Carrier = Pick<Connection, "start" | "abort" | "closed">;

export interface TransferHooks {
  /** Hears how it is going, but not how it ends. */
  onEvent?(event: CallEvent): void;
}

/** Runs tasks one after another until the connection ends. A task that throws ends it. */
export class Lane {
  readonly #connection: Pick<Carrier, "abort">;
  #tail: Promise<void> = Promise.resolve();
  #isOpen = true;

  constructor(connection: Pick<Carrier, "abort">) {
    this.#connection = connection;
  }

  add(task: () => Promise<void>): void {
    this.#tail = this.#tail
      .then(() => (this.#isOpen ? task() : undefined))
      .catch((thrown) => {
        this.#isOpen = false;
        this.#connection.abort(thrown);
      });
  }

  /** Drops the waiting tasks, and resolves when the running one has ended. */
  close(): Promise<void> {
    this.#isOpen = false;
    return this.#tail;
  }
}

type Report = Extract<core.SenderOutput, { type: CallEvent["type"] }>;

/** Passes on what either side reports, and keeps its summary. */
export class Outcome {
  readonly #hooks: TransferHooks;
  summary: core.TransferSummary | undefined;

  constructor(hooks: TransferHooks) {
    this.#hooks = hooks;
  }

  hear(report: Report): void {
    if (report.type === "done") this.summary = report.summary;
    else this.#hooks.onEvent?.(report);
  }

  async after(connection: Carrier): Promise<core.TransferSummary> {
    try {
      await connection.closed;
    } catch (thrown) {
      // Once there is a summary the files are safe, even if the farewell is lost.
      if (!this.summary) throw thrown;
    }
    if (this.summary) return this.summary;
    throw new SkyBridgeError("peerLeft", "The transfer ended before it was done.");
  }
}

/** Throws if anything was left out. */
export function requireWhole({ failure }: core.TransferSummary): void {
  if (failure) throw toSkyBridgeError(failure);
}
