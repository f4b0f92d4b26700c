// A new deployment removes the files of the old one, so an open page must not need them later.

import { effect } from "@preact/signals";
import { core, coreFailure } from "./core.ts";
import { hasSomethingToLose } from "./guards.ts";
import { sessions } from "./sessions.ts";
import { settings } from "./settings.ts";

/** Fetches the parts that are loaded on demand, once the core is ready and they delay nothing. */
export function outlastDeployments(): void {
  core
    .then((worker) =>
      Promise.all([
        import("uqr"),
        import("../share/card.tsx"),
        import("../../../sdk/src/desktop/index.ts"),
        import("../../../sdk/src/browser/streamed-download.ts"),
        worker.preload(),
      ]),
    )
    .catch(reloadIfReplaced);
  // The module for circuits is large, so only those who turn them on fetch it.
  effect(() => {
    if (settings.value.circuit)
      core.then((worker) => worker.preloadCircuits()).catch(reloadIfReplaced);
  });
  effect(() => {
    if (coreFailure.value) void reloadIfReplaced();
  });
}

/** For a part that was gone before it could be fetched. */
async function reloadIfReplaced(): Promise<void> {
  const ours = document.querySelector("script[src]")?.getAttribute("src") ?? "";
  const latest = await fetch(location.pathname, { cache: "no-store" })
    .then((response) => (response.ok ? response.text() : ours))
    .catch(() => ours);
  // Until the core has started, a link is still in the address.
  const isIdle = !hasSomethingToLose.value && (coreFailure.value || sessions.value.length === 0);
  if (isIdle && !latest.includes(ours)) location.reload();
}
