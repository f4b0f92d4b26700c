// The relay as a Cloudflare Worker. The page is served as static assets and never reaches it.

import { DIRECTORY_PATH } from "../directory.ts";
import { IceSource } from "../ice.ts";
import { type Refusal, refuse } from "../protocol.ts";
import { admit, type Venue } from "../reception.ts";
import type { Visitor } from "../room.ts";
import { SettingError } from "../settings.ts";
import { type Answer, answer, answerStatus, type Counts } from "../status.ts";
import { serveDirectory } from "./directory-object.ts";
import {
  addressOf,
  type Env,
  metricsOf,
  releaseLease,
  settingsOf,
  withAccount,
  withRoom,
} from "./env.ts";
import { roomNameOf } from "./number-object.ts";
import { retrying } from "./retry.ts";

export { ClientObject } from "./client-object.ts";
export { DirectoryObject } from "./directory-object.ts";
export { MetricsObject } from "./metrics-object.ts";
export { NumberObject } from "./number-object.ts";
export { RoomObject } from "./room-object.ts";

/** Kept from request to request for as long as the Worker's variables stay the same. */
const iceSources = new WeakMap<Env, IceSource>();

export default {
  async fetch(request, env, ctx) {
    try {
      const isWebSocket = request.headers.get("Upgrade")?.toLowerCase() === "websocket";
      if (new URL(request.url).pathname === DIRECTORY_PATH) {
        return await serveDirectory(request, env, isWebSocket);
      }
      return await (isWebSocket ? connect(request, env, ctx) : respond(request, env));
    } catch (error) {
      if (!(error instanceof SettingError)) throw error;
      return toResponse(answer(500, `This relay is not set up properly: ${error.message}`));
    }
  },
} satisfies ExportedHandler<Env>;

async function connect(request: Request, env: Env, ctx: ExecutionContext): Promise<Response> {
  const settings = settingsOf(env);
  const ice = iceSources.get(env) ?? new IceSource(settings, console.error);
  iceSources.set(env, ice);
  const venue: Venue<Response> = {
    settings,
    ice,
    embedded: false,
    lease: (lease) => withAccount(env, lease, (account) => account.lease(lease.id)),
    release: (lease) => ctx.waitUntil(releaseLease(env, lease)),
    enter: (visitor) => enter(env, ctx, visitor, String(request.cf?.colo)),
  };
  const outcome = await admit(venue, new URL(request.url), addressOf(request));
  if (typeof outcome !== "string") {
    ctx.waitUntil(metricsOf(env).add({ taken: 1 }));
    return outcome;
  }

  ctx.waitUntil(metricsOf(env).refused(outcome));
  const { 0: client, 1: server } = new WebSocketPair();
  server.accept();
  refuse(server, outcome);
  return new Response(null, { status: 101, webSocket: client });
}

async function enter(
  env: Env,
  ctx: ExecutionContext,
  visitor: Visitor,
  place: string,
): Promise<Response | Refusal> {
  const name = await roomNameOf(env, visitor, place);
  if (name === undefined) return "noSuchRoom";
  const query = new URLSearchParams({ visitor: JSON.stringify(visitor) });
  const response = await withRoom(env, name, (room) =>
    room.fetch(`https://room/?${query}`, { headers: { Upgrade: "websocket" } }),
  );
  if (!response.webSocket) return (await response.text()) as Refusal;
  const { lease } = visitor;
  if (lease) ctx.waitUntil(withAccount(env, lease, (account) => account.keep(lease.id, name)));
  return response;
}

async function respond(request: Request, env: Env): Promise<Response> {
  const authorization = request.headers.get("Authorization");
  const metrics = async () => ({ counts: await retrying<Counts>(() => metricsOf(env).totals()) });
  const status = await answerStatus(new URL(request.url), authorization, settingsOf(env), metrics);
  return toResponse(status ?? answer(404, "Not found."));
}

function toResponse({ status, headers, body }: Answer): Response {
  return new Response(body, { status, headers });
}
