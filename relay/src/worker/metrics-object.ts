import { DurableObject } from "cloudflare:workers";
import type { MetricsCalls } from "./env.ts";
import type { Counts, Refusal } from "./rules.ts";

const KEY = "counts/1";

export class MetricsObject extends DurableObject implements MetricsCalls {
  #unsaved: Counts = {};

  /** Anyone can be refused without limit, so that waits in memory for another write. */
  refused(reason: Refusal): void {
    addCounts(this.#unsaved, { [reason]: 1 });
  }

  add(counts: Counts): void {
    addCounts(this.#unsaved, counts);
    this.totals();
  }

  /** Saves what it reports, since a counter must never fall. */
  totals(): Counts {
    const totals = addCounts(this.ctx.storage.kv.get<Counts>(KEY) ?? {}, this.#unsaved);
    if (Object.keys(this.#unsaved).length > 0) this.ctx.storage.kv.put(KEY, totals);
    this.#unsaved = {};
    return totals;
  }
}

function addCounts(totals: Counts, more: Counts): Counts {
  for (const [name, count] of Object.entries(more)) totals[name] = (totals[name] ?? 0) + count;
  return totals;
}
