// A link to the relay through a circuit.

import { messageOf } from "../errors.ts";
import type { CircuitListener, CircuitRequest, Link } from "../platform.ts";
import { Driver } from "./driver.ts";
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
  readonly #driver: Driver<TunnelOutput, Tunnel>;
  readonly #ended: Promise<void>;
  #onEnded: (flushed: Promise<void> | void) => void = () => {};
  #socket: Link | undefined;
  #stored: Promise<void> | undefined;

  constructor(host: CircuitHost, client: Client, url: string, listener: CircuitListener) {
    const tunnel = client.open(now(), url);
    this.#host = host;
    this.#client = client;
    this.#listener = listener;
    this.#ended = new Promise((resolve) => {
      this.#onEnded = resolve;
    });
    this.#driver = new Driver(tunnel, (output: TunnelOutput) => this.#obey(output));
    this.#driver.feed();
  }

  send(data: Uint8Array | string): void {
    this.#driver.feed((tunnel) => tunnel.send(data));
  }

  sendText(text: string): void {
    this.send(text);
  }

  close(): Promise<void> {
    this.#driver.feed((tunnel, now) => tunnel.close(now));
    return this.#ended;
  }

  #obey(output: TunnelOutput): void {
    switch (output.type) {
      case "fetch":
        void fetchList(this.#host, output.source).then((list) => {
          this.#driver.feed((tunnel, now) => tunnel.fetched(now, list));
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
      if (this.#socket === socket) this.#driver.feed(give);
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
    this.#driver.free();
    this.#onEnded(Promise.all([this.#socket?.close(), this.#stored]).then(() => {}));
  }
}
