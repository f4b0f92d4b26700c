// What a link must not do without the user's word.

import type { Session } from "../state/session.ts";
import type { Question } from "../state/session-state.ts";
import { Comparison } from "./paired.tsx";

export function LinkQuestion({ session, question }: { session: Session; question: Question }) {
  return (
    <>
      {question.type === "relay" ? (
        <>
          <p class="address">{question.relay}</p>
          <p class="quiet">
            It is neither this page's own nor the one in Settings, and has not been contacted. It
            would see your network address, but nothing that you send or receive.
          </p>
        </>
      ) : (
        <>
          <Comparison fingerprint={question.fingerprint} />
          {question.knownAs !== undefined && (
            <p class="note">
              It is already paired, as <bdi>{question.knownAs}</bdi>. This would replace that
              pairing.
            </p>
          )}
          <p class="quiet">
            Pair only if you asked for this link. The device could then offer you files whenever
            this page is open. Neither side has stored the pairing yet.
          </p>
        </>
      )}
      <div class="actions">
        <button type="button" class="button primary" onClick={() => session.confirm()}>
          {question.type === "relay" ? "Use this relay" : "Pair"}
        </button>
        <button type="button" class="button" onClick={() => session.decline()}>
          Decline
        </button>
      </div>
    </>
  );
}
