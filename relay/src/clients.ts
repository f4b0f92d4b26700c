// What one client, which is one address, may ask of the relay.

import { type Bucket, fits } from "./bucket.ts";
import type { Refusal } from "./protocol.ts";
import type { Settings } from "./settings.ts";

export const MINUTE_MS = 60_000;

/** A client's claim on one seat. */
export interface Lease {
  client: string;
  id: string;
}

export interface Account {
  joins: Bucket;
  /** When each lease lapses, in case a restart loses the news that its seat was left. */
  leases: Record<string, number>;
}

export function newAccount(): Account {
  return { joins: { level: 0, at: 0 }, leases: {} };
}

export function heldLeases(account: Account, now: number): [string, number][] {
  return Object.entries(account.leases).filter(([, lapsesAt]) => lapsesAt > now);
}

export function takeLease(
  account: Account,
  id: string,
  settings: Settings,
  now: number,
): Refusal | undefined {
  if (!fits(account.joins, now, settings.joinsPerMinute, MINUTE_MS)) return "rateLimited";
  const held = heldLeases(account, now);
  if (held.length >= settings.roomsPerClient) return "tooManyRooms";
  account.leases = { ...Object.fromEntries(held), [id]: now + settings.idleSeconds * 1000 };
  return undefined;
}

/** When the account will say no more than a new one. */
export function forgettableAt(account: Account): number {
  return Object.values(account.leases).reduce(
    (latest, lapsesAt) => Math.max(latest, lapsesAt),
    account.joins.at + MINUTE_MS,
  );
}

export function isLoopback(address: string): boolean {
  return address === "::1" || /^(::ffff:)?127\./.test(address);
}

/** Whose account a request from this address is charged to, if anyone's. */
export function limitedClient(settings: Settings, address: string): string | undefined {
  return settings.limitsLoopback || !isLoopback(address) ? clientOf(address) : undefined;
}

/** An IPv6 subscriber has a whole /64, so that counts as one client. */
function clientOf(address: string): string {
  const ipv4 = /\d+\.\d+\.\d+\.\d+/.exec(address);
  if (ipv4) return ipv4[0];
  const [head = [], tail = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  const zeros = Array<string>(Math.max(0, 8 - head.length - tail.length)).fill("0");
  const network = [...head, ...zeros, ...tail].slice(0, 4);
  return network.map((group) => Number.parseInt(group, 16).toString(16)).join(":");
}
