// File transfers beside a desktop. The core runs one at a time in each direction, so they queue.

import type { Connection } from "../../connection.ts";
import type * as core from "../../core.ts";
import { SkyBridgeError, toSkyBridgeError } from "../../errors.ts";
import type { CallEvent } from "../../events.ts";
import type { Carrier } from "../../transfer/run.ts";
import type { Command, Errand } from "../messages.ts";
import { PageTransfer } from "./page-transfer.ts";

type Feed = (input: core.ExchangeInput) => void;

export class SideTransfers {
  /** Takes the page's clipboard inputs. */
  readonly feed: Feed;
  readonly #connection: Connection;
  readonly #uploads: SideTransfer[] = [];
  readonly #downloads: SideTransfer[] = [];

  /** Whatever does not belong to a transfer goes to `onOutput`. */
  constructor(connection: Connection, onOutput: (output: core.ExchangeOutput) => void) {
    this.#connection = connection;
    this.feed = connection.exchange((output) => {
      if (!("transfer" in output)) return onOutput(output);
      const [upload, download] = [this.#uploads[0], this.#downloads[0]];
      const isUpload = output.type === "sending" || upload?.number === output.transfer;
      (isUpload ? upload : download)?.hear(output);
    });
  }

  /** The page hears of it on `port`, just as it would of a transfer with a connection to itself. */
  async run(errand: Errand, port: MessagePort): Promise<void> {
    const isUpload = "payload" in errand;
    const request = isUpload
      ? ({ type: "upload" } as const)
      : { type: "fetch" as const, ...errand };
    const queue = isUpload ? this.#uploads : this.#downloads;
    const carrier = new SideTransfer(this.feed, request, queue);
    const left = new SkyBridgeError(
      "peerLeft",
      "The desktop session ended before the transfer did.",
    );
    const onClosed = () => carrier.end(left);
    this.#connection.closed.then(onClosed, onClosed);

    const tell = (event: CallEvent, transfer: Transferable[] = []) =>
      port.postMessage(event, transfer);
    const transfer = new PageTransfer(carrier, tell);
    port.onmessage = ({ data }: MessageEvent<Command>) => {
      if (data.type === "abort") carrier.abort(data.failure);
      else transfer.hear(data);
    };
    let failure: core.Failure | undefined;
    try {
      const info = await this.#connection.connected;
      tell({ type: "connected", info: { ...info, purpose: isUpload ? "send" : "receive" } });
      await (isUpload ? transfer.send(errand.payload) : transfer.receive());
    } catch (thrown) {
      failure = toSkyBridgeError(thrown).toFailure();
    }
    tell({ type: "closed", failure });
  }
}

/** Stands in for a connection, so that `send` and `receive` work as they always do. */
class SideTransfer implements Carrier {
  readonly closed: Promise<void>;
  /** Known once the core has started it. */
  number: number | undefined;
  readonly #feed: Feed;
  readonly #request: core.ExchangeInput;
  readonly #queue: SideTransfer[];
  #onOutput: (output: never) => void = () => {};
  #settle: (error: SkyBridgeError | undefined) => void = () => {};
  #cancellation: core.Failure | undefined;

  constructor(feed: Feed, request: core.ExchangeInput, queue: SideTransfer[]) {
    this.#feed = feed;
    this.#request = request;
    this.#queue = queue;
    this.closed = new Promise((resolve, reject) => {
      this.#settle = (error) => (error ? reject(error) : resolve());
    });
  }

  readonly start: Carrier["start"] = (type, _config, onOutput) => {
    this.#onOutput = onOutput;
    // Deferred, so that the caller holds the returned function before its first output.
    if (this.#queue.push(this) === 1) queueMicrotask(() => this.#feed(this.#request));
    return (input) => this.#feed({ type, transfer: this.number, input } as core.ExchangeInput);
  };

  abort(reason: unknown): void {
    const error = toSkyBridgeError(reason);
    this.#cancellation = error.toFailure();
    if (this.#queue[0] === this) this.#cancel();
    else this.end(error);
  }

  hear(output: Extract<core.ExchangeOutput, { transfer: number }>): void {
    if (output.type === "ended") {
      this.end(output.failure && toSkyBridgeError(output.failure));
    } else if (output.type === "sending" || output.type === "receiving") {
      this.number = output.transfer;
      this.#cancel();
    } else {
      this.#onOutput(output.output as never);
    }
  }

  end(error: SkyBridgeError | undefined): void {
    this.#settle(error);
    const place = this.#queue.indexOf(this);
    if (place >= 0) this.#queue.splice(place, 1);
    const [next] = this.#queue;
    if (place === 0 && next) this.#feed(next.#request);
  }

  #cancel(): void {
    if (this.#cancellation && this.number !== undefined) {
      this.#feed({ type: "cancel", transfer: this.number, failure: this.#cancellation });
    }
  }
}
