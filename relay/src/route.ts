import type { Relay, Request, Route, TurnRequest } from "../wasm/room.js";

/** Asks the rules what to do with a request, and first the TURN service if they want that. */
export async function routeOf(
  relay: Relay,
  request: Request,
  log: (line: string) => void,
): Promise<Exclude<Route, { type: "askTurnService" }>> {
  // Read once, so that an answer cannot be out of date before it is used.
  const now = Date.now();
  for (;;) {
    const route = relay.route(request, now);
    if (route.type !== "askTurnService") return route;
    const answer = await post(route.request).catch(() => undefined);
    const fault = relay.turnServiceAnswered(answer?.status, answer?.body ?? "", now);
    if (fault) log(fault);
  }
}

async function post({ url, headers, body, timeoutMs }: TurnRequest) {
  const signal = AbortSignal.timeout(timeoutMs);
  const response = await fetch(url, { method: "POST", headers, body, signal });
  return { status: response.status, body: await response.text() };
}
