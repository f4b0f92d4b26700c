// Transfers on a desktop's own connection. Each is a session of its own, with the usual card.

import type { Errand, Picked } from "../../../sdk/page.ts";
import { Session } from "./session.ts";
import { dismiss, sessions } from "./sessions.ts";

const SUCCESS_SHOWN_MS = 6000;

export function canUpload(desktop: Session): boolean {
  return !desktop.hasEnded && Boolean(desktop.exchange?.allowance.value.uploads);
}

export function upload(desktop: Session, chosen: Picked[] | Promise<Picked[]>): void {
  if (!canUpload(desktop)) {
    desktop.exchange?.complain("This host does not take files from you.");
    return;
  }
  const errand = Promise.resolve(chosen).then((picked) => ({ payload: { picked } }));
  const session = start(desktop, "send", errand);
  session.state.value = { ...session.state.value, isUpload: true };
  session.retry = () => (canUpload(desktop) ? () => upload(desktop, chosen) : undefined);
  void session.closed.then(() => {
    const { summary, noticeCount } = session.state.value;
    const isPlain = summary && !summary.failure && summary.skipped + noticeCount === 0;
    if (isPlain) setTimeout(() => dismiss(session), SUCCESS_SHOWN_MS);
  });
}

/** Fetches an offered name by its position, or all of them. */
export function fetchOffered(desktop: Session, item?: number): void {
  const session = start(desktop, "receive", Promise.resolve({ item }));
  session.acceptsUnasked = true;
  session.retry = () => (desktop.hasEnded ? undefined : () => fetchOffered(desktop, item));
}

function start(desktop: Session, purpose: "send" | "receive", prepared: Promise<Errand>) {
  const handover = prepared.then((errand) => (port: MessagePort) => {
    desktop.command({ type: "transfer", errand, port });
  });
  const session = new Session(purpose, handover);
  // The keyboard stays with the screen.
  session.isNew = false;
  sessions.value = [session, ...sessions.value];
  return session;
}
