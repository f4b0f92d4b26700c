import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Gauge } from "../parts/bridge.tsx";
import { Icon } from "../parts/icon.tsx";
import { DismissButton } from "../session/dismiss-button.tsx";
import { Facts } from "../session/facts.tsx";
import { Invitation } from "../session/invitation.tsx";
import { Outcome } from "../session/outcome.tsx";
import { inviteViewer } from "../state/sessions.ts";
import { Sharing } from "./sharing.ts";

export function shareScreen(stream: MediaStream): void {
  const [track] = stream.getVideoTracks();
  if (!track) throw new Error("The browser gave no picture.");
  inviteViewer((session) => {
    const sharing = new Sharing(session, track);
    const card = () => <ShareCard key={session.id} sharing={sharing} />;
    return { hear: (event) => sharing.hear(event), card };
  });
}

function ShareCard({ sharing }: { sharing: Sharing }) {
  const { session } = sharing;
  const { stage, info, stalled } = session.state.value;
  const card = useRef<HTMLElement>(null);
  // The card takes the focus and not its buttons, so that a stray key lets nobody in.
  useEffect(() => {
    if (session.isNew || document.activeElement === document.body) card.current?.focus();
    session.isNew = false;
  }, [session, stage, sharing.viewer.value]);

  return (
    <article ref={card} class="sheet session" data-stage={stage} tabIndex={-1}>
      <header>
        <span class="emblem">
          <Icon name="screen" />
        </span>
        <div class="grow">
          <p class="status" role="status">
            {status(sharing)}
          </p>
          <h2>Your screen</h2>
        </div>
        {session.hasEnded ? (
          <DismissButton session={session} />
        ) : (
          <button type="button" class="button" onClick={() => sharing.stop()}>
            Stop sharing
          </button>
        )}
      </header>
      {stalled && (
        <p class="note warning" role="alert">
          {stalled}
        </p>
      )}
      <Body sharing={sharing} />
      {info && <Facts info={info} />}
    </article>
  );
}

function Body({ sharing }: { sharing: Sharing }) {
  const state = sharing.session.state.value;
  if (state.failure?.code === "cancelled") return null;
  if (sharing.session.hasEnded) return <Outcome state={state} />;
  if (sharing.viewer.value === "watching") {
    return <p class="quiet">They can only watch. Keep this tab open.</p>;
  }
  if (sharing.viewer.value === "asking") {
    return (
      <div class="actions">
        <button type="button" class="button strong" onClick={() => sharing.admit()}>
          Let them watch
        </button>
        <button type="button" class="button" onClick={() => sharing.refuse()}>
          Decline
        </button>
      </div>
    );
  }
  if (state.stage === "inviting" && state.invitation) {
    return <Invitation {...state.invitation} purpose="host" />;
  }
  return <Gauge percent={undefined} label="Waiting" />;
}

function status({ session, viewer }: Sharing): ComponentChildren {
  const { stage, info } = session.state.value;
  const peer = <bdi>{info?.peerName}</bdi>;
  if (session.hasEnded) return "Sharing has ended";
  if (viewer.value === "watching") return <>{peer} is watching</>;
  if (viewer.value === "asking") return <>{peer} asks to see</>;
  if (stage === "connecting") return "Reaching the relay…";
  return stage === "inviting" ? "Waiting for a viewer" : "Checking the code…";
}
