// The health and metrics routes. Metrics are totals alone: no address, room or content.

import { grantsAccess } from "./access.ts";
import { REFUSALS, type Refusal, ROOMS_PATH } from "./protocol.ts";
import type { Sitter } from "./room.ts";
import type { Settings } from "./settings.ts";

export type Counts = Partial<Record<"taken" | "left" | "bytes" | Refusal, number>>;

export function addCounts(totals: Counts, more: Counts): Counts {
  for (const name of Object.keys(more) as (keyof Counts)[]) {
    totals[name] = (totals[name] ?? 0) + (more[name] ?? 0);
  }
  return totals;
}

export function countsOfLeaving(sitter: Sitter, refusal?: Refusal): Counts {
  return { left: 1, bytes: sitter.backlog.sent, ...(refusal && { [refusal]: 1 }) };
}

export interface Metrics {
  counts: Counts;
  gauges?: Record<string, number>;
}

export interface Answer {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** Answers a plain HTTP request to one of the relay's own routes, and no other. */
export async function answerStatus(
  url: URL,
  authorization: string | null | undefined,
  settings: Settings,
  metrics: () => Metrics | Promise<Metrics>,
): Promise<Answer | undefined> {
  if (url.pathname === "/health") {
    const body = JSON.stringify({ status: "ok", protocol: 1 });
    return answer(200, body, { "Content-Type": "application/json" });
  }
  if (url.pathname === "/metrics") {
    const offered = authorization?.replace(/^Bearer /i, "") ?? url.searchParams.get("access");
    return grantsAccess(settings, offered)
      ? answer(200, prometheusText(await metrics()))
      : answer(401, REFUSALS.unauthorized, { "WWW-Authenticate": "Bearer" });
  }
  if (url.pathname.startsWith(ROOMS_PATH)) {
    return answer(426, "Rooms are reached by WebSocket. A proxy must pass the Upgrade header on.");
  }
  return undefined;
}

export function answer(status: number, text: string, headers?: Record<string, string>): Answer {
  return {
    status,
    body: `${text}\n`,
    headers: {
      "Content-Type": "text/plain; charset=utf-8",
      "Cache-Control": "no-store",
      "X-Content-Type-Options": "nosniff",
      ...headers,
    },
  };
}

function prometheusText({ counts, gauges = {} }: Metrics): string {
  const family = (name: string, type: string, samples: string[]) => [
    `# TYPE skybridge_relay_${name} ${type}`,
    ...samples.map((sample) => `skybridge_relay_${name}${sample}`),
  ];
  const reasons = Object.keys(REFUSALS) as Refusal[];
  const refusals = reasons.map((reason) => `{reason="${reason}"} ${counts[reason] ?? 0}`);
  return [
    ...family("seats_taken_total", "counter", [` ${counts.taken ?? 0}`]),
    ...family("seats_left_total", "counter", [` ${counts.left ?? 0}`]),
    ...family("forwarded_bytes_total", "counter", [` ${counts.bytes ?? 0}`]),
    ...family("refusals_total", "counter", refusals),
    ...Object.entries(gauges).flatMap(([name, value]) => family(name, "gauge", [` ${value}`])),
  ].join("\n");
}
