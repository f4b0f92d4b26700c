import { signal } from "@preact/signals";
import { type CallEvent, messageOf, SoundPlayer, type ViewerInput } from "../../../sdk/page.ts";

/** A remote desktop's sound, which is off until the user asks. */
export class Sound {
  readonly player = signal<SoundPlayer>();
  readonly #send: (input: ViewerInput) => void;
  readonly #complain: (problem: string) => void;

  constructor(send: (input: ViewerInput) => void, complain: (problem: string) => void) {
    this.#send = send;
    this.#complain = complain;
  }

  start(): void {
    try {
      this.player.value = new SoundPlayer((problem) => this.stop(problem));
      this.#send({ type: "listen", on: true });
    } catch (thrown) {
      this.stop(messageOf(thrown));
    }
  }

  stop(problem?: string): void {
    if (problem) this.#complain(problem);
    if (!this.player.value) return;
    this.player.value.close();
    this.player.value = undefined;
    this.#send({ type: "listen", on: false });
  }

  hear(event: CallEvent): void {
    if (event.type === "closed") this.stop();
    if (event.type !== "viewer" || event.output.type !== "sound") return;
    const sound = event.output.event;
    if (sound.type === "packet") this.player.value?.play(sound.opus);
    else this.stop(sound.reason);
  }
}
