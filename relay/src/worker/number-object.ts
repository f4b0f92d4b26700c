// A Durable Object stays where it was first used, and short numbers are used again and again. So a
// code's room is named for its number and its maker's place, and only the object that points to it is fixed.

import { DurableObject } from "cloudflare:workers";
import { type Env, type NumberCalls, withRoom } from "./env.ts";
import { retrying } from "./retry.ts";
import type { SeatRequest } from "./rules.ts";

/** How long a maker has to reach the room that it was sent to. Memory lasts as long when idle. */
const ARRIVAL_MS = 10_000;
const SWEEP_MS = 24 * 3600 * 1000;
const KEY = "room/1";

export class NumberObject extends DurableObject<Env> implements NumberCalls {
  #claimedAt = 0;

  room(): string | undefined {
    return this.ctx.storage.kv.get<string>(KEY);
  }

  /** The room for a maker: the one near it, unless the number is in use in another. */
  async claim(near: string): Promise<string> {
    const isFree = this.room() !== near && (await this.#isFree());
    this.#claimedAt = Date.now();
    const current = this.room();
    if (current !== undefined && !isFree) return current;
    this.ctx.storage.kv.put(KEY, near);
    if (current === undefined) await this.ctx.storage.setAlarm(Date.now() + SWEEP_MS);
    return near;
  }

  override async alarm(): Promise<void> {
    if (await this.#isFree()) await this.ctx.storage.deleteAll();
    else await this.ctx.storage.setAlarm(Date.now() + SWEEP_MS);
  }

  async #isFree(): Promise<boolean> {
    const name = this.room();
    if (name !== undefined && (await withRoom(this.env, name, (it) => it.isInUse()))) return false;
    // Read last, as another maker may have come meanwhile.
    return Date.now() - this.#claimedAt >= ARRIVAL_MS;
  }
}

/** The name of a room's Durable Object. There is none for a number that nobody has made. */
export async function roomNameOf(
  env: Env,
  { kind, seat, isBack }: SeatRequest,
  room: string,
  place: string,
): Promise<string | undefined> {
  if (kind === "named") return room;
  return retrying(async () => {
    const number = env.NUMBERS.getByName(room);
    return seat === "a" && !isBack ? await number.claim(`${room}@${place}`) : await number.room();
  });
}
