import { DurableObject } from "cloudflare:workers";
import { heldLeases, MINUTE_MS, newAccount, takeLease } from "../clients.ts";
import type { Refusal } from "../protocol.ts";
import { type Env, settingsOf, withRoom } from "./env.ts";

/** How often a client at its limit can make us ask all of its rooms. */
const RECOUNT_MS = 10_000;
const KEY = "seats/1";

/** By the ID of each one's lease. */
type Seats = Record<string, { room: string; lapsesAt: number }>;

/**
 * One client's account. Only the seats that it holds are stored, so that being turned away spends
 * none of the day's writes. It erases itself once it has nothing left to limit.
 */
export class ClientObject extends DurableObject<Env> {
  readonly #account = newAccount();
  readonly #seats = this.ctx.storage.kv.get<Seats>(KEY) ?? {};
  #recount = { at: 0, done: Promise.resolve() };
  #awake: ReturnType<typeof setTimeout> | null = null;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    for (const [id, seat] of Object.entries(this.#seats)) this.#account.leases[id] = seat.lapsesAt;
  }

  /** The lease is brief until `keep` says where it led. */
  async lease(id: string): Promise<Refusal | undefined> {
    const settings = settingsOf(this.env);
    if (heldLeases(this.#account, Date.now()).length >= settings.roomsPerClient) {
      if (Date.now() - this.#recount.at >= RECOUNT_MS) {
        this.#recount = { at: Date.now(), done: this.#releaseLostSeats() };
      }
      await this.#recount.done;
    }
    const refusal = takeLease(this.#account, id, settings, Date.now());
    if (!refusal) this.#account.leases[id] = Date.now() + MINUTE_MS;

    // A timer keeps the object, and so its count of joins, in memory until that count has drained.
    const drainMs = (this.#account.joins.level / settings.joinsPerMinute) * MINUTE_MS;
    clearTimeout(this.#awake);
    this.#awake = setTimeout(() => {}, drainMs);
    return refusal;
  }

  async keep(id: string, room: string): Promise<void> {
    // The seat may have been left already.
    if (!(id in this.#account.leases)) return;
    const lapsesAt = Date.now() + settingsOf(this.env).idleSeconds * 1000;
    this.#account.leases[id] = lapsesAt;
    this.#seats[id] = { room, lapsesAt };
    await this.#store();
  }

  async release(id: string): Promise<void> {
    delete this.#account.leases[id];
    if (!(id in this.#seats)) return;
    delete this.#seats[id];
    await this.#store();
  }

  override alarm(): Promise<void> {
    return this.#store();
  }

  /** A room that is reset loses its sockets, and tells nobody. */
  async #releaseLostSeats(): Promise<void> {
    await Promise.allSettled(
      Object.entries(this.#seats).map(async ([id, { room }]) => {
        if (!(await withRoom(this.env, room, (it) => it.seats(id)))) await this.release(id);
      }),
    );
  }

  #store(): Promise<void> {
    for (const [id, { lapsesAt }] of Object.entries(this.#seats)) {
      if (lapsesAt <= Date.now()) delete this.#seats[id];
    }
    const lapses = Object.values(this.#seats).map(({ lapsesAt }) => lapsesAt);
    if (lapses.length === 0) return this.ctx.storage.deleteAll();
    this.ctx.storage.kv.put(KEY, this.#seats);
    return this.ctx.storage.setAlarm(Math.max(...lapses));
  }
}
