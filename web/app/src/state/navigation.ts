// Each view has an address, `?view=NAME`. The fragment belongs to codes.

import { signal } from "@preact/signals";

export const VIEW_NAMES = ["connect", "devices", "audit", "settings"] as const;
export type ViewName = (typeof VIEW_NAMES)[number];

export const currentView = signal(viewInAddress());

/** For the user's own step, which Back undoes. */
export function goTo(view: ViewName): void {
  if (view === currentView.value) return;
  // Or Back would use the link a second time.
  dropFragment();
  history.pushState(null, "", addressOf(view));
  currentView.value = view;
}

/** For a step that the page takes by itself. */
export function switchTo(view: ViewName): void {
  history.replaceState(null, "", addressOf(view));
  currentView.value = view;
}

export function dropFragment(): void {
  history.replaceState(null, "", location.pathname + location.search);
}

/** Follows Back and Forward, unless `mayLeave` refuses. */
export function watchHistory(mayLeave: () => boolean): void {
  addEventListener("popstate", () => {
    const isLink = location.hash.length > 1;
    if (isLink || mayLeave()) currentView.value = viewInAddress();
    else history.pushState(null, "", addressOf(currentView.value));
  });
}

function viewInAddress(): ViewName {
  const named = new URLSearchParams(location.search).get("view");
  return VIEW_NAMES.find((name) => name === named) ?? "connect";
}

function addressOf(view: ViewName): URL {
  const address = new URL(location.href);
  if (view === "connect") address.searchParams.delete("view");
  else address.searchParams.set("view", view);
  return address;
}
