import type { Lease } from "../clients.ts";
import { fromVariables, parseSettings, type Settings } from "../settings.ts";
import type { ClientObject } from "./client-object.ts";
import type { DirectoryObject } from "./directory-object.ts";
import type { MetricsObject } from "./metrics-object.ts";
import type { NumberObject } from "./number-object.ts";
import { retrying } from "./retry.ts";
import type { RoomObject } from "./room-object.ts";

export interface Env {
  ROOMS: DurableObjectNamespace<RoomObject>;
  NUMBERS: DurableObjectNamespace<NumberObject>;
  CLIENTS: DurableObjectNamespace<ClientObject>;
  METRICS: DurableObjectNamespace<MetricsObject>;
  DIRECTORY: DurableObjectNamespace<DirectoryObject>;
  /** Lets its holder upload a list of hops. Without it, none is served. */
  SKYBRIDGE_RELAY_DIRECTORY_TOKEN?: string;
  /** From wrangler.jsonc. It has a name of its own so that deploying overwrites no setting. */
  DEFAULT_STUN_URLS?: string;
}

export function settingsOf(env: Env): Settings {
  const raw = fromVariables(env);
  return parseSettings({ ...raw, stunUrls: raw.stunUrls ?? env.DEFAULT_STUN_URLS });
}

export function addressOf(request: Request): string {
  return request.headers.get("CF-Connecting-IP") ?? "";
}

export function withAccount<T>(
  env: Env,
  { client }: Lease,
  call: (account: DurableObjectStub<ClientObject>) => Promise<T>,
): Promise<T> {
  return retrying(() => call(env.CLIENTS.getByName(client)));
}

export function releaseLease(env: Env, lease: Lease): Promise<void> {
  return withAccount(env, lease, (account) => account.release(lease.id));
}

export function withRoom<T>(
  env: Env,
  name: string,
  call: (room: DurableObjectStub<RoomObject>) => Promise<T>,
): Promise<T> {
  return retrying(() => call(env.ROOMS.getByName(name)));
}

/**
 * Nobody waits on this object, so it can be overloaded without holding up a room. A count is not
 * sent twice, since the first may have arrived.
 */
export function metricsOf(env: Env): DurableObjectStub<MetricsObject> {
  return env.METRICS.getByName("totals");
}
