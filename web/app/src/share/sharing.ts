// Shares this browser's screen with one viewer, who may only watch.

import { signal } from "@preact/signals";
import {
  type CallEvent,
  type HostInput,
  type NextFrame,
  readFrames,
  SkyBridgeError,
} from "../../../sdk/page.ts";
import type { Session } from "../state/session.ts";

export class Sharing {
  readonly viewer = signal<"absent" | "asking" | "watching">("absent");
  readonly session: Session;
  readonly #track: MediaStreamTrack;
  /** Made once the viewer is let in, so that no pixel is read before. */
  #nextFrame: NextFrame | undefined;

  constructor(session: Session, track: MediaStreamTrack) {
    this.session = session;
    this.#track = track;
    track.contentHint = "detail";
    // The browser has a button of its own for this.
    track.addEventListener("ended", () => this.stop());
  }

  hear(event: CallEvent): void {
    if (event.type === "closed") this.#track.stop();
    if (event.type !== "host") return;
    if (event.output.type === "consentNeeded") this.viewer.value = "asking";
    if (event.output.type === "wantFrame") {
      this.#capture().catch((thrown) => this.session.abort(thrown));
    }
  }

  admit(): void {
    this.viewer.value = "watching";
    this.#tell({ type: "admit", control: false });
  }

  refuse(): void {
    this.#track.stop();
    this.#tell({ type: "refuse" });
  }

  stop(): void {
    this.#track.stop();
    this.session.abort(new SkyBridgeError("cancelled", "The host stopped sharing."));
  }

  async #capture(): Promise<void> {
    this.#nextFrame ??= readFrames(this.#track);
    const patch = await this.#nextFrame();
    if (patch) this.#tell({ type: "frame", patch });
  }

  #tell(input: HostInput): void {
    this.session.command({ type: "host", input });
  }
}
