import { effect, signal } from "@preact/signals";
import type { Unfinished } from "../../../sdk/page.ts";
import { core } from "./core.ts";
import { sessions } from "./sessions.ts";

const TIDY_EVERY_MS = 60_000;

/** Interrupted transfers that no tab is working on. */
export const unfinished = signal<Unfinished[]>([]);

export function watchUnfinished(): void {
  setInterval(refresh, TIDY_EVERY_MS);
  void refresh();
  const watched = new WeakSet();
  effect(() => {
    for (const session of sessions.value) {
      if (!watched.has(session)) void session.closed.then(refresh);
      watched.add(session);
    }
  });
}

export async function discard({ key }: Unfinished): Promise<void> {
  await (await core).discardUnfinished(key);
  await refresh();
}

async function refresh(): Promise<void> {
  unfinished.value = await (await core).tidyStorage();
}
