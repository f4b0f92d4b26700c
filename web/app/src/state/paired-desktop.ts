// Opens a paired device's desktop, and calls it again for as long as the network keeps it away.

import type { Failure } from "../../../sdk/src/core.ts";
import type { Session } from "./session.ts";
import { add, sessions, start } from "./sessions.ts";

const FIRST_RETRY_MS = 1000;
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
  while (session) {
    await session.closed;
    session = await replace(session, deviceId);
  }
}

/** The stale picture stays until a new session shows the desktop, or the user closes it. */
async function replace(lost: Session, deviceId: string): Promise<Session | undefined> {
  const screen = lost.screen.value;
  const isShown = () => sessions.value.includes(lost);
  let { failure } = lost.state.value;
  for (let wait = FIRST_RETRY_MS; screen && failure; wait = Math.min(wait * 2, LONGEST_RETRY_MS)) {
    const mayPass = PASSING_FAULTS.includes(failure.code);
    const message = mayPass ? "The connection was lost. Calling again…" : failure.message;
    screen.hear({ type: "stalled", message });
    if (!mayPass) break;
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (!isShown()) break;

    const next = start("view", { to: deviceId });
    await Promise.race([next.closed, connected(next)]);
    failure = next.state.value.failure;
    if (failure) continue;
    if (isShown()) {
      add(next);
      return next;
    }
    next.abort();
  }
  return undefined;
}

function connected({ screen }: Session): Promise<void> {
  return new Promise((resolve) => screen.subscribe((isThere) => isThere && resolve()));
}
