// One room: two seats, and the rules for taking, using and leaving them. All of its state is in
// its sitters and absences, which are plain data, so a host can drop it from memory and restore it.

import { type Access, refusalOfGuest } from "./access.ts";
import { acknowledge, type Backlog, emptyBacklog, hasRoomFor, recordSent } from "./backlog.ts";
import { type Bucket, fits } from "./bucket.ts";
import type { Lease } from "./clients.ts";
import {
  type IceServer,
  MAX_AWAY_SECONDS,
  MAX_BINARY_BYTES,
  MAX_TEXT_LENGTH,
  type Notice,
  type Payload,
  type PeerNews,
  type Refusal,
  refuse,
  type Seat,
  type SeatRequest,
  type Socket,
} from "./protocol.ts";
import { sameSecret } from "./secrets.ts";
import type { Settings } from "./settings.ts";

/** Larger messages are paced by the network and the backlog, so no fast transfer is cut off. */
const SMALL_MESSAGE_BYTES = 4096;
const BURST_SECONDS = 5;
const NORMAL_CLOSURE = 1000;
const GOING_AWAY = 1001;
/** A joiner who has had no answer for this long may be a dead socket, and gives way to another. */
const JOINERS_TURN_MS = 10_000;

export interface Visitor extends SeatRequest, Access {
  room: string;
  lease?: Lease;
  embedded: boolean;
  iceServers: IceServer[];
}

export interface Sitter extends Omit<SeatRequest, "room" | "isBack">, Omit<Access, "pass"> {
  /** Of this layout, which a Durable Object keeps with the socket or in an absence. */
  version: 1;
  lease?: Lease;
  /** A code's maker has answered a joiner, who has thereby had the one guess. */
  hasAnswered: boolean;
  activeAt: number;
  smallMessages: Bucket;
  backlog: Backlog;
}

/** A seat that is kept without a socket: for its sitter's return, or to say that it has quit. */
export interface Absence {
  sitter: Sitter;
  until: number;
  hasQuit: boolean;
}

export interface RoomHost<S> {
  /** A socket's sitter has changed or gone. Hosts that hibernate keep a copy for `restore`. */
  save?(socket: S, sitter: Sitter | null): void;
  /** Likewise, for `restoreAbsences`. */
  saveAbsences?(absences: Absence[]): void;
  /** The sitter has no claim on its seat any more. */
  left(sitter: Sitter, refusal?: Refusal): void;
  /** Asks for one call of `wake`, in place of any asked for before. None: the room is empty. */
  wakeAt(time: number | undefined): void;
}

export class Room<S extends Socket> {
  readonly #sitters = new Map<S, Sitter>();
  readonly #absences = new Map<Seat, Absence>();
  readonly #settings: Settings;
  readonly #host: RoomHost<S>;

  constructor(settings: Settings, host: RoomHost<S>) {
    this.#settings = settings;
    this.#host = host;
  }

  restore(socket: S, sitter: Sitter): void {
    this.#sitters.set(socket, sitter);
  }

  restoreAbsences(absences: Absence[]): void {
    for (const absence of absences) this.#absences.set(absence.sitter.seat, absence);
  }

  /** Those who have a seat, with or without a socket. */
  occupants(): Sitter[] {
    return [...this.#sitters.values(), ...[...this.#absences.values()].map((it) => it.sitter)];
  }

  /** Why this visitor may not `join`, if there is a reason. */
  refusalFor(visitor: Visitor, now: number): Refusal | undefined {
    const { kind, seat, token, isBack } = visitor;
    const [own, other] = [this.#occupant(seat), this.#occupant(opposite(seat))];
    const asGuest = refusalOfGuest(visitor, other);
    if (asGuest) return asGuest;
    if (own && sameSecret(token, own.token)) return undefined;
    if (isBack) return "noSuchRoom";
    if (kind === "named" || seat === "a") return own && "roomFull";
    if (!other) return "noSuchRoom";
    const hasItsTurn = own && !this.#absences.has(seat) && now < own.activeAt + JOINERS_TURN_MS;
    return other.hasAnswered || hasItsTurn ? "roomFull" : undefined;
  }

  join(socket: S, visitor: Visitor, now: number): void {
    const { kind, room, seat, token, away, guest, ticket, pass, lease } = visitor;
    const hasAnswered = Boolean(away && this.#occupant(seat)?.hasAnswered);
    this.#clearSeatFor(visitor);

    const peer = this.#present(opposite(seat));
    const sitter: Sitter = {
      version: 1,
      kind,
      seat,
      token,
      away,
      guest,
      ticket,
      lease,
      hasAnswered,
      activeAt: now,
      smallMessages: { level: 0, at: now },
      backlog: emptyBacklog(),
    };
    this.#sitters.set(socket, sitter);
    this.#host.save?.(socket, sitter);
    const hasQuit = this.#absences.get(opposite(seat))?.hasQuit;
    socket.send(
      encode({
        type: "welcome",
        room,
        peer: Boolean(peer),
        embedded: visitor.embedded,
        iceServers: visitor.iceServers,
        ...(away && { kept: true }),
        ...(hasQuit ? { quit: true } : { away: this.#occupant(opposite(seat))?.away }),
        ...(isMaker(sitter) && { ticket, pass }),
      }),
    );
    if (peer) this.#deliver(...peer, encode({ type: "peerJoined", away }));
    this.#host.wakeAt(this.#nextWake());
  }

  receive(socket: S, message: string | Payload, now: number): void {
    const sitter = this.#sitters.get(socket);
    if (!sitter) return;
    const refusal = this.#checkLimits(sitter, message, now);
    if (refusal) {
      this.#leave(socket, refusal);
    } else if (typeof message === "string") {
      this.#obey(socket, sitter, message, now);
    } else {
      const peer = this.#present(opposite(sitter.seat));
      if (peer) sitter.activeAt = now;
      if (isMaker(sitter) && this.#occupant("b")) sitter.hasAnswered = true;
      this.#host.save?.(socket, sitter);
      if (peer) this.#deliver(...peer, message);
    }
  }

  /** The socket has ended, with the code and reason of its client's close frame if there was one. */
  closed(socket: S, now: number, code?: number, reason = ""): void {
    const sitter = this.#sitters.get(socket);
    if (!sitter) return;
    // What a browser sends for a tab that is closed. One that it only suspends gets a reason.
    if (code === GOING_AWAY && reason === "") this.#quit(socket, sitter, now);
    else if (sitter.away) this.#keep(socket, sitter, now + 1000 * sitter.away, false);
    else this.#leave(socket);
  }

  wake(now: number): void {
    for (const { sitter, until, hasQuit } of this.#absences.values()) {
      if (now < until) continue;
      this.#forget(sitter.seat);
      if (!hasQuit) this.#tellPeerOf(sitter, {});
      if (isMaker(sitter)) this.#dismissAll();
    }
    if (now >= this.#expiry()) this.#dismissAll("expired");
    this.#host.wakeAt(this.#nextWake());
  }

  #checkLimits(sitter: Sitter, message: string | Payload, now: number): Refusal | undefined {
    const isText = typeof message === "string";
    const size = isText ? message.length : message.byteLength;
    if (size > (isText ? MAX_TEXT_LENGTH : MAX_BINARY_BYTES)) return "tooLarge";
    if (size >= SMALL_MESSAGE_BYTES) return undefined;
    const burst = this.#settings.messagesPerSecond * BURST_SECONDS;
    return fits(sitter.smallMessages, now, burst, BURST_SECONDS * 1000) ? undefined : "rateLimited";
  }

  #obey(socket: S, sitter: Sitter, text: string, now: number): void {
    let request: { type?: unknown; token?: unknown } | null;
    try {
      request = JSON.parse(text);
    } catch {
      this.#leave(socket, "badRequest");
      return;
    }
    if (request?.type === "ack") acknowledge(sitter.backlog, request.token);
    if (request?.type === "release") sitter.away = undefined;
    if (request?.type === "quit") this.#quit(socket, sitter, now);
    else this.#host.save?.(socket, sitter);
  }

  #deliver(socket: S, sitter: Sitter, message: string | Payload): void {
    const bytes = typeof message === "string" ? 0 : message.byteLength;
    if (!hasRoomFor(sitter.backlog, bytes)) {
      this.#end("overrun");
      return;
    }
    socket.send(message);
    const token = recordSent(sitter.backlog, bytes);
    if (token) socket.send(encode({ type: "mark", token }));
    this.#host.save?.(socket, sitter);
  }

  #clearSeatFor(visitor: Visitor): void {
    this.#forget(visitor.seat);
    const replaced = this.#present(visitor.seat);
    if (!replaced) return;
    this.#dismiss(replaced[0], "replaced");
    this.#tellPeerOf(replaced[1], { away: visitor.away });
    // A joiner has spoken to the maker's dead socket. Only clients that keep seats say it again.
    if (isMaker(visitor) && !(visitor.away && this.#occupant("b")?.away)) this.#dismissAll();
  }

  #quit(socket: S, sitter: Sitter, now: number): void {
    // In a named room, an empty seat does not show a peer who comes later that nobody will.
    const isRemembered = sitter.kind === "named" && sitter.away;
    if (isRemembered) this.#keep(socket, sitter, now + 1000 * MAX_AWAY_SECONDS, true);
    else this.#leave(socket, undefined, { quit: true });
  }

  #keep(socket: S, sitter: Sitter, until: number, hasQuit: boolean): void {
    this.#hangUp(socket);
    this.#absences.set(sitter.seat, { sitter, until, hasQuit });
    this.#host.saveAbsences?.([...this.#absences.values()]);
    this.#tellPeerOf(sitter, hasQuit ? { quit: true } : { away: sitter.away });
    this.#host.wakeAt(this.#nextWake());
  }

  #forget(seat: Seat): void {
    const absence = this.#absences.get(seat);
    if (!absence) return;
    this.#absences.delete(seat);
    this.#host.saveAbsences?.([...this.#absences.values()]);
    this.#host.left(absence.sitter);
  }

  #leave(socket: S, refusal?: Refusal, news: PeerNews = {}): void {
    const sitter = this.#sitters.get(socket);
    if (!sitter) return;
    this.#dismiss(socket, refusal);
    this.#tellPeerOf(sitter, news);
    if (isMaker(sitter) || this.occupants().length === 0) this.#end();
  }

  #tellPeerOf({ seat }: Sitter, news: PeerNews): void {
    const peer = this.#present(opposite(seat));
    if (peer) this.#deliver(...peer, encode({ type: "peerLeft", ...news }));
  }

  #end(refusal?: Refusal): void {
    this.#dismissAll(refusal);
    this.#host.wakeAt(undefined);
  }

  #dismissAll(refusal?: Refusal): void {
    for (const socket of this.#sitters.keys()) this.#dismiss(socket, refusal);
    for (const seat of this.#absences.keys()) this.#forget(seat);
  }

  #dismiss(socket: S, refusal?: Refusal): void {
    const sitter = this.#sitters.get(socket);
    if (!sitter) return;
    this.#hangUp(socket, refusal);
    this.#host.left(sitter, refusal);
  }

  #hangUp(socket: S, refusal?: Refusal): void {
    this.#sitters.delete(socket);
    this.#host.save?.(socket, null);
    if (refusal) refuse(socket, refusal);
    else socket.close(NORMAL_CLOSURE);
  }

  #present(seat: Seat): [S, Sitter] | undefined {
    for (const entry of this.#sitters) {
      if (entry[1].seat === seat) return entry;
    }
    return undefined;
  }

  #occupant(seat: Seat): Sitter | undefined {
    return this.#present(seat)?.[1] ?? this.#absences.get(seat)?.sitter;
  }

  #expiry(): number {
    const { codeSeconds, idleSeconds } = this.#settings;
    const occupants = this.occupants();
    const waiting = occupants.find((sitter) => isMaker(sitter) && !sitter.hasAnswered);
    if (waiting) return waiting.activeAt + 1000 * codeSeconds;
    return Math.max(...occupants.map((sitter) => sitter.activeAt)) + 1000 * idleSeconds;
  }

  #nextWake(): number | undefined {
    if (this.occupants().length === 0) return undefined;
    return Math.min(this.#expiry(), ...[...this.#absences.values()].map((it) => it.until));
  }
}

function isMaker({ kind, seat }: SeatRequest): boolean {
  return kind === "code" && seat === "a";
}

function opposite(seat: Seat): Seat {
  return seat === "a" ? "b" : "a";
}

function encode(notice: Notice): string {
  return JSON.stringify(notice);
}
