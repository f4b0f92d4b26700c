// The way from a request to a seat: access, the client's limits, ICE servers, and a free number.

import { accessFor } from "./access.ts";
import { type Lease, limitedClient } from "./clients.ts";
import type { IceSource } from "./ice.ts";
import { NUMBER_LENGTHS, randomNumber } from "./numbers.ts";
import { parseSeatRequest, type Refusal, wantedNumber } from "./protocol.ts";
import type { Visitor } from "./room.ts";
import { randomToken } from "./secrets.ts";
import type { Settings } from "./settings.ts";

/** Where rooms and accounts live: in this process, or in Durable Objects. */
export interface Venue<Seated extends object> {
  settings: Settings;
  ice: IceSource;
  embedded: boolean;
  /** The code number to try first. */
  firstNumber?: () => number | undefined;
  lease(lease: Lease): Promise<Refusal | undefined> | Refusal | undefined;
  release(lease: Lease): void;
  enter(visitor: Visitor): Promise<Seated | Refusal> | Seated | Refusal;
}

export async function admit<Seated extends object>(
  venue: Venue<Seated>,
  url: URL,
  address: string,
): Promise<Seated | Refusal> {
  const { settings, embedded } = venue;
  const request = parseSeatRequest(url);
  if (!request) return "badRequest";
  const access = await accessFor(settings, url.searchParams.get("access") ?? "", request);
  if (!access) return "unauthorized";

  const client = limitedClient(settings, address);
  const lease = client === undefined ? undefined : { client, id: randomToken() };
  const overLimit = lease && (await venue.lease(lease));
  if (overLimit) return overLimit;

  let outcome: Seated | Refusal = "roomFull";
  try {
    // TURN credentials serve any traffic. The allocation of a guest's peer is enough for both.
    const iceServers = access.guest ? venue.ice.stun() : await venue.ice.servers(Date.now());
    const first = wantedNumber(url) ?? venue.firstNumber?.()?.toString();
    for (const room of request.room ? [request.room] : codeNumbers(first)) {
      outcome = await venue.enter({ ...request, ...access, room, lease, embedded, iceServers });
      if (outcome !== "roomFull") break;
    }
    return outcome;
  } finally {
    if (lease && typeof outcome === "string") venue.release(lease);
  }
}

/** Each number that is taken leads to a longer one, so length follows load with no shared count. */
function* codeNumbers(first: string | undefined): Generator<string> {
  if (first) yield first;
  for (const length of NUMBER_LENGTHS) yield String(randomNumber(length));
}
