// Every room and account of a relay that runs in one process.

import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocket, WebSocketServer } from "ws";
import { type Account, forgettableAt, type Lease, newAccount, takeLease } from "../clients.ts";
import type { IceSource } from "../ice.ts";
import {
  MAX_BINARY_BYTES,
  NAMED_ROOM,
  PING,
  PONG,
  type Refusal,
  refusalNotice,
  refuse,
} from "../protocol.ts";
import { admit } from "../reception.ts";
import { Room, type Visitor } from "../room.ts";
import type { Settings } from "../settings.ts";
import { addCounts, type Counts, countsOfLeaving, type Metrics } from "../status.ts";

const GOING_AWAY = 1001;
const MESSAGE_TOO_BIG = 1009;
const SWEEP_MS = 60_000;
const MAX_UNREAD_PONGS = 1024;
/** For all other machines together. Each seat can make a user's own process hold 8 MiB. */
const MAX_EMBEDDED_SEATS = 16;

/** `ws` hangs up on an oversized message from its header alone. This says why first. */
class RelaySocket extends WebSocket {
  override close(code?: number, reason?: string | Buffer): void {
    if (code === MESSAGE_TOO_BIG) this.send(refusalNotice("tooLarge"));
    super.close(code, reason);
  }
}

export interface Upgrade {
  request: IncomingMessage;
  stream: Duplex;
  head: Buffer;
}

interface House {
  settings: Settings;
  ice: IceSource;
  embedded: boolean;
  firstNumber?: () => number | undefined;
}

export class Rooms {
  readonly #house: House;
  readonly #rooms = new Map<string, Room<WebSocket>>();
  readonly #accounts = new Map<string, Account>();
  readonly #counts: Counts = {};
  readonly #sweeper = setInterval(() => this.#forgetIdleAccounts(), SWEEP_MS).unref();
  readonly #sockets = new WebSocketServer({
    noServer: true,
    autoPong: false,
    maxPayload: MAX_BINARY_BYTES,
    perMessageDeflate: false,
    WebSocket: RelaySocket,
  });

  constructor(house: House) {
    this.#house = house;
  }

  async connect(upgrade: Upgrade, url: URL, address: string): Promise<void> {
    const venue = {
      ...this.#house,
      lease: (lease: Lease) => this.#lease(lease),
      release: (lease: Lease) => this.#release(lease),
      enter: (visitor: Visitor) => this.#enter(upgrade, visitor),
    };
    const outcome = await admit(venue, url, address);
    addCounts(this.#counts, { [typeof outcome === "string" ? outcome : "taken"]: 1 });
    if (typeof outcome !== "string") return;
    const socket = this.#accept(upgrade);
    if (socket) refuse(socket, outcome);
  }

  namedRooms(): string[] {
    return [...this.#rooms.keys()].filter((name) => NAMED_ROOM.test(name));
  }

  metrics(): Metrics {
    const gauges = {
      rooms: this.#rooms.size,
      sockets: this.#sockets.clients.size,
      resident_memory_bytes: process.memoryUsage.rss(),
    };
    return { counts: this.#counts, gauges };
  }

  /** Says goodbye on every socket, behind whatever is queued on it. */
  close(): void {
    clearInterval(this.#sweeper);
    this.#sockets.close();
    for (const socket of this.#sockets.clients) socket.close(GOING_AWAY);
  }

  /** Gives nothing if the caller has gone, or its handshake was not a WebSocket's. */
  #accept({ request, stream, head }: Upgrade): WebSocket | undefined {
    let accepted: WebSocket | undefined;
    this.#sockets.handleUpgrade(request, stream, head, (socket) => {
      // A close always follows an error.
      accepted = socket.on("error", () => {});
    });
    return accepted;
  }

  #enter(upgrade: Upgrade, visitor: Visitor): WebSocket | Refusal {
    const room = this.#rooms.get(visitor.room) ?? this.#newRoom(visitor.room);
    const refusal = room.refusalFor(visitor, Date.now());
    if (refusal) return refusal;
    const socket = this.#accept(upgrade);
    if (!socket) return "badRequest";

    // Pongs bypass the room, so a client that asks for them and never reads is stopped here.
    let unreadPongs = 0;
    const pong = (send: (written: () => void) => void) => {
      if (++unreadPongs > MAX_UNREAD_PONGS) socket.terminate();
      else send(() => unreadPongs--);
    };
    socket.on("ping", (data) => pong((written) => socket.pong(data, false, written)));
    socket.on("message", (data: Buffer, isBinary) => {
      const message = isBinary ? data : data.toString();
      if (message === PING) pong((written) => socket.send(PONG, written));
      else room.receive(socket, message, Date.now());
    });
    socket.on("error", () => room.closed(socket, Date.now()));
    socket.on("close", (code, reason) => room.closed(socket, Date.now(), code, `${reason}`));
    room.join(socket, visitor, Date.now());
    return socket;
  }

  #newRoom(name: string): Room<WebSocket> {
    let timer: NodeJS.Timeout | undefined;
    const room: Room<WebSocket> = new Room(this.#house.settings, {
      left: (sitter, refusal) => {
        addCounts(this.#counts, countsOfLeaving(sitter, refusal));
        if (sitter.lease) this.#release(sitter.lease);
      },
      wakeAt: (time) => {
        clearTimeout(timer);
        if (time === undefined) {
          this.#rooms.delete(name);
        } else {
          this.#rooms.set(name, room);
          timer = setTimeout(() => room.wake(Date.now()), Math.max(1, time - Date.now())).unref();
        }
      },
    });
    return room;
  }

  #lease({ client, id }: Lease): Refusal | undefined {
    if (this.#house.embedded && this.#leasesHeld() >= MAX_EMBEDDED_SEATS) return "tooManyRooms";
    const account = this.#accounts.get(client) ?? newAccount();
    this.#accounts.set(client, account);
    return takeLease(account, id, this.#house.settings, Date.now());
  }

  #leasesHeld(): number {
    return [...this.#accounts.values()].flatMap(({ leases }) => Object.keys(leases)).length;
  }

  #release({ client, id }: Lease): void {
    delete this.#accounts.get(client)?.leases[id];
  }

  #forgetIdleAccounts(): void {
    for (const [client, account] of this.#accounts) {
      if (forgettableAt(account) <= Date.now()) this.#accounts.delete(client);
    }
  }
}
