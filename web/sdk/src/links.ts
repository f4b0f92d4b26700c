// Carries out the core's orders about links, and the AES jobs that belong to them.

import type { CircuitInfo, Direction, Input, Job, LinkCommand, LinkId } from "./core.ts";
import { messageOf } from "./errors.ts";
import type { Cipher, Link, LinkListener, Opened, Platform } from "./platform.ts";

const FLUSH_TIMEOUT_MS = 1000;

/** The way back into the core. */
export interface LinkEvents {
  input(input: Input): void;
  message(link: LinkId, bytes: Uint8Array): void;
  sealed(link: LinkId, job: number, record: Uint8Array): void;
  opened(link: LinkId, job: number, plaintext: Opened): void;
  fault(thrown: unknown): void;
}

type Held = { link: Partial<Link> & Pick<Link, "close"> } & Partial<Record<Direction, Cipher>>;

export class Links {
  readonly #platform: Platform;
  readonly #events: LinkEvents;
  readonly #held = new Map<LinkId, Held>();
  readonly #closing = new Set<Promise<void>>();

  constructor(platform: Platform, events: LinkEvents) {
    this.#platform = platform;
    this.#events = events;
  }

  obey(command: LinkCommand<Uint8Array>): void {
    this.#attempt(command.link, () => this.#carryOut(command));
  }

  /** Holds the link that `dial` makes. TCP's commands come this way, on a platform that has it. */
  open(id: LinkId, dial: (listener: LinkListener) => Held["link"]): void {
    this.#attempt(id, () => this.#held.set(id, { link: dial(this.#listen(id)) }));
  }

  run(job: Job<Uint8Array>): void {
    const held = this.#held.get(job.link);
    if (job.type === "setKey") {
      if (held) held[job.direction] = this.#platform.cipher(job.key);
      job.key.fill(0);
    } else if (job.type === "seal" && held?.outbound) {
      const sealing = held.outbound.seal(job.nonce, job.plaintext);
      this.#deliver(sealing, (record) => this.#events.sealed(job.link, job.id, record));
    } else if (job.type === "open" && held?.inbound) {
      const opening = held.inbound.open(job.nonce, job.record);
      this.#deliver(opening, (plaintext) => this.#events.opened(job.link, job.id, plaintext));
    }
  }

  /** Resolves when every link has sent what it had queued, or after a second. */
  closeAll(): Promise<void> {
    for (const id of this.#held.keys()) this.#close(id);
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, FLUSH_TIMEOUT_MS);
      void Promise.allSettled(this.#closing).then(() => resolve(clearTimeout(timer)));
    });
  }

  #attempt(link: LinkId, work: () => void): void {
    try {
      work();
    } catch (thrown) {
      this.#events.input({ type: "linkClosed", link, reason: messageOf(thrown) });
    }
  }

  #carryOut(command: LinkCommand<Uint8Array>): unknown {
    const id = command.link;
    const link = this.#held.get(id)?.link;
    const { dialRelay, dialCircuit, dialRtc } = this.#platform;
    switch (command.type) {
      case "send":
        return link?.send?.(command.bytes);
      case "sendText":
        return link?.sendText?.(command.text);
      case "rtcSignal":
        return link?.signal?.(command.signal);
      case "dialRelay":
        return this.open(id, (listener) => dialRelay(command.url, listener));
      case "dialCircuit": {
        const { input, fault: failed } = this.#events;
        const built = (circuit: CircuitInfo) => input({ type: "circuitBuilt", circuit });
        return this.open(id, (listener) => dialCircuit(command, { ...listener, built, failed }));
      }
      case "close":
        return this.#close(id);
    }
    if (command.type !== "dialRtc" || !dialRtc) throw new Error("that path is not available");
    return this.open(id, (listener) => dialRtc(command, listener));
  }

  #close(id: LinkId): void {
    const held = this.#held.get(id);
    this.#held.delete(id);
    const closing = held?.link.close();
    if (!closing) return;
    const forget = () => this.#closing.delete(closing);
    this.#closing.add(closing);
    closing.then(forget, forget);
  }

  #listen(link: LinkId): LinkListener {
    const { input, message } = this.#events;
    return {
      opened: () => input({ type: "linkOpened", link }),
      closed: (reason) => input({ type: "linkClosed", link, reason }),
      text: (text) => input({ type: "text", link, text }),
      signal: (signal) => input({ type: "rtcSignal", link, signal }),
      message: (bytes) => message(link, bytes),
    };
  }

  #deliver<T>(result: T | Promise<T>, use: (value: T) => void): void {
    if (result instanceof Promise) result.then(use, this.#events.fault);
    else use(result);
  }
}
