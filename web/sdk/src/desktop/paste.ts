import type { ViewerInput } from "../core.ts";
import type { InputGate } from "./gate.ts";
import { NO_MODIFIERS } from "./modifiers.ts";

/** macOS sends a paste by way of its menu bar, a moment after the key. */
const PASTE_EVENT_WAIT_MS = 150;
/** A program fetches the clip only after the key, and meanwhile would take later keys first. */
const FETCH_MS = 120;

/** Resolves once the host's clipboard holds the newest clip, or to `false` if it never will. */
type Delivery = () => Promise<boolean>;

/**
 * Reads `pasted` at once, as it is gone after its event. On Shift+Insert a terminal pastes the
 * primary selection, and other programs the clipboard.
 */
export type PasteHandler = (pasted: DataTransfer, mayPastePrimary: boolean) => Delivery;

/**
 * A page may read the clipboard unasked only during a paste. So the browser gets the paste key
 * first, and the host gets it once its clipboard has been set.
 */
export class PasteRelay {
  /** Absent while the clipboard is not shared. */
  handler: PasteHandler | undefined;
  readonly #gate: InputGate;
  #expected: ((delivery: Delivery) => void) | undefined;
  #isInsert = false;

  constructor(gate: InputGate) {
    this.#gate = gate;
  }

  wants({ type, key, code, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): boolean {
    if (!this.handler || type !== "keydown" || altKey) return false;
    const isV = /^[ -~]$/.test(key) ? key.toLowerCase() === "v" : code === "KeyV";
    return ctrlKey || metaKey ? isV : shiftKey && key === "Insert";
  }

  /** Sends `key` after the paste that it causes. */
  expect(key: ViewerInput): void {
    this.#isInsert = "report" in key && key.report.key === "Insert";
    const pasted = new Promise<Delivery | undefined>((resolve) => {
      this.#expected = resolve;
      setTimeout(() => {
        if (this.#expected === resolve) this.#expected = undefined;
        resolve(undefined);
      }, PASTE_EVENT_WAIT_MS);
    });
    this.#paste(key, pasted);
  }

  onPaste(event: ClipboardEvent): void {
    if (!this.handler || !event.clipboardData) return;
    event.preventDefault();
    const delivery = this.handler(event.clipboardData, this.#isInsert && Boolean(this.#expected));
    // A menu or an on-screen keyboard pastes with no key.
    const modifiers = { ...NO_MODIFIERS, control: true };
    if (this.#expected) this.#expected(delivery);
    else this.#paste({ type: "chord", key: "v", modifiers }, Promise.resolve(delivery));
    this.#expected = undefined;
  }

  #paste(key: ViewerInput, pasted: Promise<Delivery | undefined>): void {
    this.#gate.pass(async (send) => {
      const deliver = await pasted;
      // Without its clip, the key would paste whatever the host had.
      if (deliver && !(await deliver())) return;
      send(key);
      await new Promise((resolve) => setTimeout(resolve, FETCH_MS));
    });
  }
}
