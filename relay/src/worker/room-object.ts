// A room as a Durable Object. It holds no timer and accepts its sockets for hibernation, so an
// idle room is dropped from memory, and is rebuilt from its sockets' attachments. Only a seat that
// is kept without a socket is stored.

import { DurableObject } from "cloudflare:workers";
import { type Payload, PING, PONG, type Socket } from "../protocol.ts";
import { type Absence, Room, type Sitter, type Visitor } from "../room.ts";
import { countsOfLeaving } from "../status.ts";
import { type Env, metricsOf, releaseLease, settingsOf } from "./env.ts";

const ABSENCES = "absences/1";

/** A Workers socket throws once it is closing, which the room may not have heard yet. */
class SeatSocket implements Socket {
  readonly raw: WebSocket;

  constructor(raw: WebSocket) {
    this.raw = raw;
  }

  send(message: string | Payload): void {
    if (this.raw.readyState === WebSocket.OPEN) this.raw.send(message);
  }

  close(code: number, reason?: string): void {
    if (this.raw.readyState !== WebSocket.CLOSED) this.raw.close(code, reason);
  }
}

export class RoomObject extends DurableObject<Env> {
  readonly #room: Room<SeatSocket>;
  readonly #sockets = new WeakMap<WebSocket, SeatSocket>();

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
    this.#room = new Room(settingsOf(env), {
      // The runtime goes on listing a socket until the other end has closed it too.
      save: (socket, sitter) => socket.raw.serializeAttachment(sitter),
      saveAbsences: (absences) => ctx.storage.kv.put(ABSENCES, absences),
      left: (sitter, refusal) => {
        ctx.waitUntil(metricsOf(env).add(countsOfLeaving(sitter, refusal)));
        if (sitter.lease) ctx.waitUntil(releaseLease(env, sitter.lease));
      },
      wakeAt: (time) => {
        ctx.waitUntil(time === undefined ? ctx.storage.deleteAll() : ctx.storage.setAlarm(time));
      },
    });
    this.#room.restoreAbsences(ctx.storage.kv.get<Absence[]>(ABSENCES) ?? []);
    for (const raw of ctx.getWebSockets()) this.#socketOf(raw);
  }

  /** Only the Worker in front calls this, with the visitor that it has admitted. */
  override fetch(request: Request): Response {
    const visitor: Visitor = JSON.parse(new URL(request.url).searchParams.get("visitor") ?? "");
    const refusal = this.#room.refusalFor(visitor, Date.now());
    if (refusal) return new Response(refusal, { status: 409 });
    const { 0: client, 1: server } = new WebSocketPair();
    this.ctx.acceptWebSocket(server);
    this.#room.join(this.#socketOf(server), visitor, Date.now());
    return new Response(null, { status: 101, webSocket: client });
  }

  /** A room has an alarm for as long as it has anything to end. */
  async isInUse(): Promise<boolean> {
    return (await this.ctx.storage.getAlarm()) !== null;
  }

  /** Whether the holder of this lease is still here. */
  seats(leaseId: string): boolean {
    return this.#room.occupants().some(({ lease }) => lease?.id === leaseId);
  }

  override webSocketMessage(raw: WebSocket, message: string | ArrayBuffer): void {
    this.#room.receive(this.#socketOf(raw), message, Date.now());
  }

  override webSocketClose(raw: WebSocket, code: number, reason: string): void {
    this.#room.closed(this.#socketOf(raw), Date.now(), code, reason);
  }

  override webSocketError(raw: WebSocket): void {
    this.#room.closed(this.#socketOf(raw), Date.now());
  }

  override alarm(): void {
    this.#room.wake(Date.now());
  }

  /** A socket seen for the first time since waking takes back the seat that it had. */
  #socketOf(raw: WebSocket): SeatSocket {
    const known = this.#sockets.get(raw);
    if (known) return known;
    const socket = new SeatSocket(raw);
    this.#sockets.set(raw, socket);
    const sitter: Sitter | null = raw.deserializeAttachment();
    if (sitter) this.#room.restore(socket, sitter);
    return socket;
  }
}
