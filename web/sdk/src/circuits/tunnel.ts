// A link to the relay through a circuit.

import { messageOf } from "../errors.ts";
import type { CircuitListener, CircuitRequest, Link } from "../platform.ts";
import type { CircuitHost, Tunnel, TunnelOutput } from "./module.ts";
import { Client, entropy, fetchList, loadCircuits, now } from "./module.ts";

/** By the list that they use. Each keeps its list and its guard from one circuit to the next. */
const clients = new Map<string, Client>();

export async function openTunnel(
  host: CircuitHost,
  { via, url }: CircuitRequest,
  listener: CircuitListener,
): Promise<Link> {
  // Where nothing can be stored, a guard lasts as long as the process.
  const [guards] = await Promise.all([host.readGuards().catch(() => {}), loadCircuits(host)]);
  const client = clients.get(via) ?? new Client(via, entropy());
  clients.set(via, client);
  if (guards) client.recallGuards(now(), guards);
  return new TunnelLink(host, client, url, listener);
}

class TunnelLink implements Link {
  readonly #host: CircuitHost;
  readonly #client: Client;
  readonly #listener: CircuitListener;
  readonly #ended: Promise<void>;
  #onEnded: (flushed: Promise<void> | void) => void = () => {};
  #tunnel: Tunnel | undefined;
  #isDraining = false;
  #timer: { handle: ReturnType<typeof setTimeout>; due: number } | undefined;
  #socket: Link | undefined;
  #stored: Promise<void> | undefined;

  constructor(host: CircuitHost, client: Client, url: string, listener: CircuitListener) {
    this.#tunnel = client.open(now(), url);
    this.#host = host;
    this.#client = client;
    this.#listener = listener;
    this.#ended = new Promise((resolve) => {
      this.#onEnded = resolve;
    });
    this.#feed();
  }

  send(data: Uint8Array | string): void {
    this.#feed((tunnel) => tunnel.send(data));
  }

  sendText(text: string): void {
    this.send(text);
  }

  close(): Promise<void> {
    this.#feed((tunnel, now) => tunnel.close(now));
    return this.#ended;
  }

  /** Feeds the tunnel, drains it, and sleeps until its deadline. */
  #feed(give?: (tunnel: Tunnel, now: number) => void): void {
    if (this.#tunnel) give?.(this.#tunnel, now());
    if (this.#isDraining) return;
    this.#isDraining = true;
    const poll = () => this.#tunnel?.poll(now());
    try {
      for (let output = poll(); output; output = poll()) this.#obey(output);
    } finally {
      this.#isDraining = false;
    }
    // Deadlines move later with every cell, so a timer is replaced only by an earlier one.
    const due = this.#tunnel?.deadline();
    if (due === undefined || (this.#timer && this.#timer.due <= due)) return;
    clearTimeout(this.#timer?.handle);
    const wake = () => {
      this.#timer = undefined;
      this.#feed();
    };
    this.#timer = { handle: setTimeout(wake, Math.max(0, Math.ceil(due - now()))), due };
  }

  #obey(output: TunnelOutput): void {
    switch (output.type) {
      case "fetch":
        void fetchList(this.#host, output.source).then((list) => {
          this.#feed((tunnel, now) => tunnel.fetched(now, list));
        });
        break;
      case "dial":
        this.#dial(output.url);
        break;
      case "send":
        this.#socket?.send(output.bytes);
        break;
      case "built":
        this.#listener.built({ hops: output.hops, buildMs: output.buildMs });
        break;
      case "opened":
        this.#listener.opened();
        break;
      case "message":
        if (typeof output.message === "string") this.#listener.text(output.message);
        else this.#listener.message(output.message);
        break;
      case "closed":
        this.#end();
        this.#listener.closed(output.reason);
        break;
      case "failed":
        this.#end();
        this.#listener.failed(output.failure);
        break;
    }
  }

  #dial(url: string): void {
    void this.#socket?.close();
    this.#socket = undefined;
    let socket: Link | undefined;
    const feed = (give: (tunnel: Tunnel, now: number) => void) => {
      if (this.#socket === socket) this.#feed(give);
    };
    const receive = (data: Uint8Array | string) => feed((it, now) => it.receive(now, data));
    const closed = (reason: string) => feed((tunnel, now) => tunnel.socketClosed(now, reason));
    const opened = () => {
      feed((tunnel, now) => tunnel.socketOpened(now));
      this.#storeGuards();
    };
    try {
      socket = this.#host.dial(url, {
        opened,
        closed,
        message: receive,
        text: receive,
        signal() {},
      });
      this.#socket = socket;
    } catch (thrown) {
      closed(messageOf(thrown));
    }
  }

  #storeGuards(): void {
    const bytes = this.#client.guards();
    if (bytes) this.#stored = this.#host.writeGuards(bytes).catch(() => {});
  }

  #end(): void {
    clearTimeout(this.#timer?.handle);
    // That wipes its keys.
    this.#tunnel?.free();
    this.#tunnel = undefined;
    this.#onEnded(Promise.all([this.#socket?.close(), this.#stored]).then(() => {}));
  }
}
