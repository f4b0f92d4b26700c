// The ICE servers in a welcome.

import type { IceServer } from "./protocol.ts";
import { randomToken } from "./secrets.ts";
import { type Settings, variableOf } from "./settings.ts";

const API_TIMEOUT_MS = 2000;
const REUSE_MS = 60_000;
const RETRY_MS = 10_000;
/** Cloudflare issues no credentials that last longer. */
const MAX_CLOUDFLARE_SECONDS = 48 * 3600;

export class IceSource {
  readonly #settings: Settings;
  readonly #log: (line: string) => void;
  #fromCloudflare = { servers: [] as IceServer[], until: 0 };

  constructor(settings: Settings, log: (line: string) => void) {
    this.#settings = settings;
    this.#log = log;
    if (settings.accessToken === undefined && (settings.coturn || settings.cloudflareTurn)) {
      log(`TURN is not offered, as anyone could use it. Set ${variableOf("accessToken")}.`);
    }
  }

  stun(): IceServer[] {
    const { stunUrls } = this.#settings;
    return stunUrls.length > 0 ? [{ urls: stunUrls }] : [];
  }

  async servers(now: number): Promise<IceServer[]> {
    const { accessToken, coturn, turnSeconds } = this.#settings;
    const servers = this.stun();
    // TURN carries any traffic at the operator's expense, so it is only for those who were let in.
    if (accessToken === undefined) return servers;
    if (coturn) servers.push(await coturnServer(coturn, Math.floor(now / 1000) + turnSeconds));
    return [...servers, ...(await this.#cloudflareServers(now))];
  }

  /** One answer serves for a while, so that strangers cannot make the relay flood the API. */
  async #cloudflareServers(now: number): Promise<IceServer[]> {
    const { cloudflareTurn, turnSeconds } = this.#settings;
    if (cloudflareTurn && now >= this.#fromCloudflare.until) {
      try {
        const servers = await askCloudflare(cloudflareTurn, turnSeconds);
        const reuseMs = Math.min(REUSE_MS, (turnSeconds * 1000) / 10);
        this.#fromCloudflare = { servers, until: now + reuseMs };
      } catch (error) {
        // The relay itself is a path, so clients are better off without TURN than turned away.
        const cause = error instanceof TurnServiceError ? error.message : "no usable answer";
        this.#log(`Cloudflare's TURN service gave no credentials (${cause}).`);
        this.#fromCloudflare = { servers: [], until: now + RETRY_MS };
      }
    }
    return this.#fromCloudflare.servers;
  }
}

/** coturn's `use-auth-secret` scheme: the name says when it expires, and the password signs it. */
async function coturnServer(
  { urls, secret }: NonNullable<Settings["coturn"]>,
  expirySeconds: number,
): Promise<IceServer> {
  const encoder = new TextEncoder();
  const username = `${expirySeconds}:${randomToken()}`;
  const hmac = { name: "HMAC", hash: "SHA-1" };
  const key = await crypto.subtle.importKey("raw", encoder.encode(secret), hmac, false, ["sign"]);
  const signature = new Uint8Array(await crypto.subtle.sign(hmac, key, encoder.encode(username)));
  return { urls, username, credential: btoa(String.fromCharCode(...signature)) };
}

class TurnServiceError extends Error {}

async function askCloudflare(
  { keyId, apiToken, apiUrl }: NonNullable<Settings["cloudflareTurn"]>,
  ttl: number,
): Promise<IceServer[]> {
  const path = `/v1/turn/keys/${encodeURIComponent(keyId)}/credentials/generate-ice-servers`;
  const response = await fetch(new URL(path, apiUrl), {
    method: "POST",
    headers: {
      Authorization: `Bearer ${apiToken}`,
      "Content-Type": "application/json",
      "User-Agent": "SkyBridge-relay",
    },
    body: JSON.stringify({ ttl: Math.min(ttl, MAX_CLOUDFLARE_SECONDS) }),
    signal: AbortSignal.timeout(API_TIMEOUT_MS),
  });
  const text = await response.text();
  if (!response.ok) throw new TurnServiceError(`status ${response.status}`);
  const entries: unknown[] = [JSON.parse(text).iceServers].flat();
  const servers = entries.map(toIceServer).filter((server) => server.urls.length > 0);
  if (servers.length === 0) throw new TurnServiceError("an answer without servers");
  return servers;
}

function toIceServer(entry: unknown): IceServer {
  const { urls, username, credential }: Record<string, unknown> = Object(entry);
  // Browsers block port 53, and wait for it to time out.
  const usable = [urls]
    .flat()
    .filter((url) => typeof url === "string")
    .filter((url) => !/:53(\?|$)/.test(url));
  const signsIn = typeof username === "string" && typeof credential === "string";
  return signsIn ? { urls: usable, username, credential } : { urls: usable };
}
