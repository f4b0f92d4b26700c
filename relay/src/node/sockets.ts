// A relay's WebSockets. The rules say where each message goes, and never see its bytes.

import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocket, WebSocketServer } from "ws";
import { Relay } from "../../wasm/room.js";

const MESSAGE_TOO_BIG = 1009;
/** No rule limits pongs, so a client that asks for them and never reads is stopped here. */
const MAX_UNWRITTEN_REPLIES = 1024;

interface Upgrade {
  request: IncomingMessage;
  stream: Duplex;
  head: Buffer;
}

class RelaySocket extends WebSocket {
  #unwritten = 0;

  /** `ws` hangs up on an oversized message from its header alone. The rules say why first. */
  override close(code?: number, reason?: string | Buffer): void {
    if (code === MESSAGE_TOO_BIG && reason === undefined) this.emit("oversized");
    super.close(code, reason);
  }

  reply(send: (written: () => void) => void): void {
    if (++this.#unwritten > MAX_UNWRITTEN_REPLIES) this.terminate();
    else send(() => this.#unwritten--);
  }
}

export class Sockets {
  readonly #relay: Relay;
  readonly #open = new Map<number, RelaySocket>();
  readonly #server = new WebSocketServer({
    noServer: true,
    autoPong: false,
    clientTracking: false,
    maxPayload: Relay.maxMessageBytes(),
    perMessageDeflate: false,
    WebSocket: RelaySocket,
  });
  #lastId = 0;
  #alarm: NodeJS.Timeout | undefined;

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  /** `introduce` tells the rules of the socket, unless its handshake fails. */
  accept({ request, stream, head }: Upgrade, introduce: (id: number) => void): void {
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      do this.#lastId = (this.#lastId + 1) >>> 0;
      while (this.#lastId === 0 || this.#open.has(this.#lastId));
      const [id, relay] = [this.#lastId, this.#relay];
      this.#open.set(id, socket);
      socket.on("message", (data: Buffer, isBinary) => {
        if (isBinary) this.#open.get(relay.forward(id, data.length, Date.now()))?.send(data);
        else relay.text(id, data.toString(), Date.now());
        this.#flush();
      });
      socket.on("ping", (data) => socket.reply((written) => socket.pong(data, false, written)));
      socket.on("oversized", () => this.#run(() => relay.oversized(id, Date.now())));
      socket.on("error", () => this.#run(() => relay.closed(id, undefined, "", Date.now())));
      socket.on("close", (code, reason) =>
        this.#run(() => relay.closed(id, code, `${reason}`, Date.now())),
      );
      this.#run(() => introduce(id));
    });
  }

  sendOnce({ request, stream, head }: Upgrade, text: string): void {
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      socket.on("error", () => {});
      socket.send(text);
      socket.close(1000);
    });
  }

  /** Says goodbye on every socket, behind whatever is queued on it. */
  close(): void {
    clearTimeout(this.#alarm);
    this.#server.close();
    this.#run(() => this.#relay.shutDown());
  }

  #run(call: () => void): void {
    call();
    this.#flush();
  }

  #flush(): void {
    for (const output of this.#relay.outputs() ?? []) {
      if (output.type === "wakeAt") {
        const wake = () => this.#run(() => this.#relay.wake(Date.now()));
        clearTimeout(this.#alarm);
        this.#alarm = setTimeout(wake, Math.max(1, output.time - Date.now())).unref();
        continue;
      }
      const socket = this.#open.get(output.socket);
      if (output.type === "send") {
        socket?.reply((written) => socket.send(output.text, written));
      } else {
        this.#open.delete(output.socket);
        socket?.close(output.code, output.reason);
      }
    }
  }
}
