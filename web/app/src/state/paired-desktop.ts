// Opens a paired device's desktop, and calls it again for as long as the network keeps it away.

import { effect } from "@preact/signals";
import type { Failure } from "../../../sdk/page.ts";
import type { Session } from "./session.ts";
import { add, sessions, start } from "./sessions.ts";

const FIRST_RETRY_MS = 1000;
/** A silent session may still resume, but not if its host has been started again. */
const FIRST_RETRY_IF_STALLED_MS = 5000;
const LONGEST_RETRY_MS = 15_000;
/** A host that has stopped may be started again. Any other end, such as a kick, is final. */
const PASSING_FAULTS: Failure["code"][] = [
  "relayUnreachable",
  "notListening",
  "peerLeft",
  "timeout",
];

export async function openDesktop(deviceId: string): Promise<void> {
  let session: Session | undefined = start("view", { to: deviceId });
  session.retry = () => () => openDesktop(deviceId);
  add(session);
  while (session) session = await replace(session, deviceId);
}

/**
 * Waits for trouble, and gives the session that shows the desktop after it, which may be the same.
 * The stale picture stays until then, or until the user closes it.
 */
async function replace(lost: Session, deviceId: string): Promise<Session | undefined> {
  await until(() => lost.screen.value && lost.state.value.stalled, lost.closed);
  const screen = lost.screen.value;
  const isShown = () => sessions.value.includes(lost);
  const hasResumed = () => !lost.hasEnded && !lost.state.value.stalled;
  const isFinal = () => lost.hasEnded && !mayPass(lost.state.value.failure);
  const isSettled = () => hasResumed() || isFinal() || !isShown();

  let wait = lost.hasEnded ? FIRST_RETRY_MS : FIRST_RETRY_IF_STALLED_MS;
  for (; screen && !isSettled(); wait = Math.min(wait * 2, LONGEST_RETRY_MS)) {
    if (lost.hasEnded)
      screen.hear({ type: "stalled", message: "The connection was lost. Calling again…" });
    await until(isSettled, new Promise((resolve) => setTimeout(resolve, wait)));
    if (isSettled()) break;

    const next = start("view", { to: deviceId });
    await until(() => next.screen.value || isSettled(), next.closed);
    const { failure } = next.state.value;
    if (isSettled()) {
      next.abort();
      next.dispose();
    } else if (!failure) {
      if (lost.exchange) next.exchange?.clipboard.resumeFrom(lost.exchange.clipboard);
      add(next);
      return next;
    } else if (!mayPass(failure)) {
      lost.abort(failure);
      screen.hear({ type: "stalled", message: failure.message });
      return undefined;
    }
  }
  return screen && hasResumed() && isShown() ? lost : undefined;
}

function mayPass(failure: Failure | undefined): boolean {
  return failure !== undefined && PASSING_FAULTS.includes(failure.code);
}

/** Waits until `condition`, which reads signals, holds, or until `limit` resolves. */
async function until(condition: () => unknown, limit: Promise<unknown>): Promise<void> {
  let stop = () => {};
  await new Promise((resolve) => {
    stop = effect(() => void (condition() && resolve(undefined)));
    void limit.then(resolve);
  });
  stop();
}
