import { signal } from "@preact/signals";
import {
  type Allowance,
  type ClipboardState,
  type Command,
  type ExchangeOutput,
  SharedClipboard,
} from "../../../sdk/page.ts";

const PROBLEM_SHOWN_MS = 8000;

/** What may pass beside a remote desktop, and its clipboard. */
export class Exchange {
  readonly allowance = signal<Allowance>({ clipboard: false, uploads: false, offered: [] });
  readonly clipboard: SharedClipboard;
  readonly clipboardState = signal<Readonly<ClipboardState>>();
  /** Something that did not work, for a few seconds. */
  readonly problem = signal("");
  readonly command: (command: Command) => void;
  readonly #lifetime = new AbortController();
  #problemTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(command: (command: Command) => void) {
    this.command = command;
    this.clipboard = new SharedClipboard(
      {
        send: (input) => command({ type: "exchange", input }),
        onChange: (state) => {
          this.clipboardState.value = state;
        },
        onProblem: (message) => this.complain(message),
      },
      this.#lifetime.signal,
    );
  }

  hear(output: ExchangeOutput): void {
    if (output.type === "allowed") this.allowance.value = output.allowance;
    this.clipboard.handle(output);
  }

  complain(message: string): void {
    clearTimeout(this.#problemTimer);
    this.problem.value = message;
    this.#problemTimer = setTimeout(() => {
      this.problem.value = "";
    }, PROBLEM_SHOWN_MS);
  }

  destroy(): void {
    this.#lifetime.abort();
  }
}
