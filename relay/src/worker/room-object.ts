// A room as a Durable Object. It holds no timer and accepts its sockets for hibernation, so an
// idle room is dropped from memory, and is rebuilt from its sockets' attachments. Only a seat that
// is kept without a socket is stored.

import { DurableObject } from "cloudflare:workers";
import { type Env, metricsOf, type RoomCalls, releaseLease, settingsOf } from "./env.ts";
import { perform, Relay, Room, send } from "./rules.ts";

const ABSENCES = "absences/1";

export class RoomObject extends DurableObject<Env> implements RoomCalls {
  readonly #room = new Room(settingsOf(this.env));
  readonly #seated = new Map<number, WebSocket>();
  readonly #ids = new WeakMap<WebSocket, number>();
  #lastId = 0;
  #storedAbsences: string | undefined;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
    this.#room.restoreAbsences(JSON.stringify(ctx.storage.kv.get(ABSENCES) ?? []));
    this.#storedAbsences = this.#room.absences();
    for (const socket of ctx.getWebSockets()) this.#idOf(socket);
  }

  /** Only the Worker in front calls this, with a request that it has let in. */
  override fetch({ url }: Request): Response {
    const { room = "", request = "" } = Object.fromEntries(new URL(url).searchParams);
    const id = ++this.#lastId;
    const refusal = this.#room.join(id, JSON.parse(request), room, Date.now());
    if (refusal) return new Response(refusal, { status: 409 });
    const { 0: client, 1: server } = new WebSocketPair();
    this.ctx.acceptWebSocket(server);
    this.#ids.set(server, id);
    this.#seated.set(id, server);
    this.#settle();
    return new Response(null, { status: 101, webSocket: client });
  }

  /** A room has an alarm for as long as it has anything to end. */
  async isInUse(): Promise<boolean> {
    return (await this.ctx.storage.getAlarm()) !== null;
  }

  holdsLease(id: string): boolean {
    return this.#room.holdsLease(id);
  }

  override webSocketMessage(socket: WebSocket, message: string | ArrayBuffer): void {
    const id = this.#idOf(socket);
    if (typeof message === "string") {
      // Cut short, since the module's memory never shrinks. What is left is still too long.
      this.#room.text(id, message.slice(0, Relay.maxMessageBytes()), Date.now());
    } else {
      send(this.#seated.get(this.#room.forward(id, message.byteLength, Date.now())), message);
    }
    this.#settle();
  }

  override webSocketClose(socket: WebSocket, code?: number, reason = ""): void {
    this.#room.closed(this.#idOf(socket), code, reason, Date.now());
    this.#settle();
  }

  override webSocketError(socket: WebSocket): void {
    this.webSocketClose(socket);
  }

  override alarm(): void {
    this.#room.wake(Date.now());
    this.#settle();
  }

  /** A socket seen for the first time since waking takes back the seat that it had. */
  #idOf(socket: WebSocket): number {
    const known = this.#ids.get(socket);
    if (known) return known;
    const id = ++this.#lastId;
    this.#ids.set(socket, id);
    const saved: unknown = socket.deserializeAttachment();
    if (saved) {
      // The first release attached the same fields as an object.
      this.#room.restore(id, typeof saved === "string" ? saved : JSON.stringify(saved));
      this.#seated.set(id, socket);
    }
    return id;
  }

  /** Saves the seats, and does what the room asks for. */
  #settle(): void {
    // The runtime goes on listing a socket until the other end has closed it too, so one that has
    // lost its seat must lose its attachment.
    for (const [id, socket] of this.#seated) {
      socket.serializeAttachment(this.#room.occupant(id) ?? null);
    }
    const effects = this.#room.effects();
    if (!effects) return;
    const [outputs, departures, alarm] = effects;
    const { ctx, env } = this;
    for (const output of outputs) {
      const socket = "socket" in output && this.#seated.get(output.socket);
      if (socket) perform(socket, output);
      if (output.type === "close") this.#seated.delete(output.socket);
    }
    for (const { lease, counts } of departures) {
      ctx.waitUntil(metricsOf(env).add(counts));
      if (lease) ctx.waitUntil(releaseLease(env, lease));
    }
    const absences = this.#room.absences();
    if (absences !== this.#storedAbsences)
      ctx.storage.kv.put(ABSENCES, JSON.parse(absences ?? "[]"));
    this.#storedAbsences = absences;
    if (alarm)
      ctx.waitUntil(alarm === "off" ? ctx.storage.deleteAll() : ctx.storage.setAlarm(alarm.at));
  }
}
