import { signal } from "@preact/signals";
import {
  type CallEvent,
  type DesktopElement,
  type DesktopView,
  type DesktopViewState,
  loadDesktop,
  type ViewerInput,
} from "../../../sdk/page.ts";
import { Sound } from "./sound.ts";

/** A remote desktop's view, which is fetched on demand and misses nothing meanwhile. */
export class Screen {
  readonly view = signal<DesktopView>();
  readonly state = signal<Readonly<DesktopViewState>>();
  readonly send: (input: ViewerInput) => void;
  readonly sound: Sound;
  /** Holds the view, once there is one. */
  element: DesktopElement | undefined;
  readonly #backlog: CallEvent[] = [];

  constructor(
    send: (input: ViewerInput) => void,
    fail: (thrown: unknown) => void,
    complain: (problem: string) => void,
  ) {
    this.send = send;
    this.sound = new Sound(send, complain);
    this.#load().catch(fail);
  }

  hear(event: CallEvent): void {
    if (!this.view.value) {
      this.#backlog.push(event);
      return;
    }
    this.sound.hear(event);
    this.element?.hear(event);
  }

  destroy(): void {
    this.sound.stop();
    this.element?.detach();
  }

  async #load(): Promise<void> {
    const { DesktopElement, define } = await loadDesktop();
    const onChange = (state: Readonly<DesktopViewState>) => {
      this.state.value = state;
    };
    define(DesktopElement);
    this.element = new DesktopElement();
    this.view.value = this.element.attach({ send: this.send, onChange });
    onChange(this.view.value.state);
    for (const event of this.#backlog.splice(0)) this.hear(event);
  }
}
