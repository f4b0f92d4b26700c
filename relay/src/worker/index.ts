// The relay as a Cloudflare Worker. The page is served as static assets and never reaches it.

import { routeOf } from "../route.ts";
import { type Env, metricsOf, releaseLease, settingsOf, withAccount, withRoom } from "./env.ts";
import { roomNameOf } from "./number-object.ts";
import { retrying } from "./retry.ts";
import * as rules from "./rules.ts";

export { ClientObject } from "./client-object.ts";
export { DirectoryObject } from "./directory-object.ts";
export { MetricsObject } from "./metrics-object.ts";
export { NumberObject } from "./number-object.ts";
export { RoomObject } from "./room-object.ts";

/** Kept from request to request for as long as the Worker's variables stay the same. */
const routers = new WeakMap<Env, rules.Router>();

export default {
  async fetch(request, env, ctx) {
    const router = routers.get(env) ?? newRouter(env);
    if (router instanceof Response) return router;
    const route = await routeOf(router, describe(request), console.error);
    switch (route.type) {
      case "respond":
        return reply(route.response);
      case "refuse":
        return refuse(env, ctx, route.reason);
      case "join": {
        const outcome = await join(env, ctx, route.request, String(request.cf?.colo));
        return typeof outcome === "string" ? refuse(env, ctx, outcome) : outcome;
      }
      case "metrics":
        return reply(rules.metricsResponse(await retrying(async () => metricsOf(env).totals())));
      case "directory":
        return serveDirectory(env, request, route.client);
      default:
        return reply(rules.textResponse(404, "Not found."));
    }
  },
} satisfies ExportedHandler<Env>;

function newRouter(env: Env): rules.Router | Response {
  try {
    const settings = settingsOf(env);
    const warning = settings.warning();
    if (warning) console.error(warning);
    const router = new rules.Router(settings, Boolean(env.SKYBRIDGE_RELAY_DIRECTORY_TOKEN));
    routers.set(env, router);
    return router;
  } catch (error) {
    const { message } = error as Error;
    return reply(rules.textResponse(500, `This relay is not set up properly: ${message}`));
  }
}

function describe({ method, url, headers }: Request): rules.Request {
  const { pathname, search } = new URL(url);
  return {
    method,
    target: pathname + search,
    isWebsocket: headers.get("Upgrade")?.toLowerCase() === "websocket",
    address: headers.get("CF-Connecting-IP") ?? "",
    authorization: headers.get("Authorization") ?? undefined,
  };
}

async function join(
  env: Env,
  ctx: ExecutionContext,
  request: rules.SeatRequest,
  place: string,
): Promise<Response | rules.Refusal> {
  const { lease } = request;
  const overLimit = lease && (await withAccount(env, lease, (account) => account.lease(lease.id)));
  if (overLimit) return overLimit;
  let isSeated = false;
  try {
    for (const room of request.rooms) {
      const name = await roomNameOf(env, request, room, place);
      if (name === undefined) return "noSuchRoom";
      const query = new URLSearchParams({ room, request: JSON.stringify(request) });
      const response = await withRoom(env, name, (object) =>
        object.fetch(`https://room/?${query}`, { headers: { Upgrade: "websocket" } }),
      );
      isSeated = Boolean(response.webSocket);
      if (isSeated) {
        if (lease) ctx.waitUntil(withAccount(env, lease, (it) => it.keep(lease.id, name)));
        ctx.waitUntil(metricsOf(env).add({ taken: 1 }));
        return response;
      }
      const refusal = await response.text();
      if (refusal !== "roomFull") return refusal;
    }
    return "roomFull";
  } finally {
    if (lease && !isSeated) ctx.waitUntil(releaseLease(env, lease));
  }
}

function refuse(env: Env, ctx: ExecutionContext, reason: rules.Refusal): Response {
  ctx.waitUntil(metricsOf(env).refused(reason));
  return acceptBriefly((socket) => {
    for (const output of rules.refusalOutputs(reason)) rules.perform(socket, output);
  });
}

async function serveDirectory(env: Env, request: Request, client?: string): Promise<Response> {
  const token = env.SKYBRIDGE_RELAY_DIRECTORY_TOKEN ?? "";
  const store = () => env.DIRECTORY.getByName("hops");
  const { tooOften, list = "" } = token ? await retrying(async () => store().ask(client)) : {};
  if (tooOften) return reply(tooOften);

  if (request.method === "PUT") {
    const unauthorized = rules.authorizeUpload(describe(request), token);
    if (unauthorized) return reply(unauthorized);
    const length = Number(request.headers.get("Content-Length") ?? Number.NaN);
    const upload = length <= rules.maxDirectoryBytes() ? await request.text() : "";
    const response = rules.uploadResponse(upload);
    if (response.status === 200) await retrying(() => store().write(upload));
    return reply(response);
  }

  const response = rules.directoryResponse(list);
  if (response.status !== 200 || !describe(request).isWebsocket) return reply(response);
  return acceptBriefly((socket) => {
    socket.send(list);
    socket.close(1000);
  });
}

function acceptBriefly(sayAndClose: (socket: WebSocket) => void): Response {
  const { 0: client, 1: server } = new WebSocketPair();
  server.accept();
  sayAndClose(server);
  return new Response(null, { status: 101, webSocket: client });
}

function reply({ status, headers, body }: rules.Response): Response {
  return new Response(body, { status, headers });
}
