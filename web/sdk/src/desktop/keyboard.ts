import type { ViewerInput } from "../core.ts";
import { createElement } from "./dom.ts";
import { modifiersOf, NO_MODIFIERS } from "./modifiers.ts";
import type { PasteRelay } from "./paste.ts";

/** What browsers give as the `keyCode` of a key that an input method took. */
const INPUT_METHOD_KEY_CODE = 229;
const MODIFIER_KEYS = new Set(["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock"]);
/** An on-screen keyboard may report these only as edits, by `InputEvent.inputType`. */
const EDITING_KEYS: Record<string, string> = {
  deleteContentBackward: "Backspace",
  deleteContentForward: "Delete",
};

/** The field shows only while it holds text that an input method has yet to commit. */
const HIDDEN = { width: "1px", height: "1px", padding: "0", opacity: "0" };
const COMPOSING = { width: "min(24em, 90%)", height: "2.2em", padding: "0.35em", opacity: "1" };

/**
 * Takes the keyboard while the canvas is in use. Input methods and dead keys work only in a text
 * field, so the canvas hands its focus to an invisible one. Shift+Escape hands it back, after
 * which Tab moves through the page again and Enter resumes.
 */
export class KeyboardCapture {
  readonly field = createElement("textarea", "desktop-view-keys", {
    position: "absolute",
    left: "50%",
    top: "1em",
    translate: "-50%",
    minHeight: "0",
    border: "0",
    resize: "none",
    ...HIDDEN,
    pointerEvents: "none",
    // iOS zooms in on a field with smaller text.
    fontSize: "16px",
  });
  isPhysical = false;
  readonly #canvas: HTMLCanvasElement;
  readonly #send: (input: ViewerInput) => void;
  readonly #paste: PasteRelay;
  #enabled = false;
  #released = false;
  #afterDeadKey = false;

  constructor(
    canvas: HTMLCanvasElement,
    send: (input: ViewerInput) => void,
    paste: PasteRelay,
    signal: AbortSignal,
  ) {
    this.#canvas = canvas;
    this.#send = send;
    this.#paste = paste;
    const { field } = this;
    field.tabIndex = -1;
    field.spellcheck = false;
    field.autocomplete = "off";
    field.autocapitalize = "off";
    field.setAttribute("autocorrect", "off");
    field.ariaLabel = "Typing on the host. Press Shift+Escape to stop.";

    canvas.addEventListener("focus", () => this.#onCanvasFocus(), { signal });
    canvas.addEventListener("keydown", (event) => this.#onReleasedKey(event), { signal });
    field.addEventListener("keydown", (event) => this.#onKey(event), { signal });
    field.addEventListener("keyup", (event) => this.#onKey(event), { signal });
    field.addEventListener("blur", () => send({ type: "blur" }), { signal });
    field.addEventListener("paste", (event) => paste.onPaste(event), { signal });
    field.addEventListener("beforeinput", (event) => this.#onEdit(event), { signal });
    field.addEventListener("compositionstart", () => Object.assign(field.style, COMPOSING), {
      signal,
    });
    field.addEventListener("compositionend", () => this.#commitText(), { signal });
    field.addEventListener("input", (event) => this.#onInput(event as InputEvent), { signal });
  }

  /** Without control there is nothing to type on, and the keys stay with the page. */
  setEnabled(enabled: boolean): void {
    this.#enabled = enabled;
    const focused = document.activeElement;
    if (enabled && focused === this.#canvas) this.capture();
    if (!enabled && focused === this.field) this.capture();
  }

  capture(): void {
    (this.#enabled ? this.field : this.#canvas).focus({ preventScroll: true });
  }

  #release(): void {
    this.#released = true;
    this.#canvas.focus({ preventScroll: true });
    this.#released = false;
  }

  #onCanvasFocus(): void {
    if (this.#enabled && !this.#released) this.capture();
  }

  #onReleasedKey(event: KeyboardEvent): void {
    if (event.key !== "Enter") return;
    event.preventDefault();
    this.capture();
  }

  #onKey(event: KeyboardEvent): void {
    const down = event.type === "keydown";
    // An on-screen keyboard has no positions, so it types in either mode.
    const isPhysical = this.isPhysical && event.code !== "";
    const isComposing = down && !isPhysical && this.#leavesToInputMethod(event);
    const isPaste = !isComposing && this.#paste.wants(event);
    if (!isComposing && !isPaste) event.preventDefault();
    event.stopPropagation();
    if (down && !isComposing && event.shiftKey && event.key === "Escape") {
      this.#release();
      return;
    }
    const { key, code, timeStamp } = event;
    const modifiers = modifiersOf(event, isPhysical);
    const locks = {
      caps: event.getModifierState("CapsLock"),
      num: event.getModifierState("NumLock"),
    };
    const report = { down, key, code, modifiers, locks, isComposing, timeStamp };
    const input: ViewerInput = { type: isPhysical ? "physicalKey" : "key", report };
    if (isPaste) this.#paste.expect(input);
    else this.#send(input);
  }

  #onEdit(event: InputEvent): void {
    const key = EDITING_KEYS[event.inputType];
    if (!key || event.isComposing || this.field.value) return;
    event.preventDefault();
    this.#send({ type: "chord", key, modifiers: NO_MODIFIERS });
  }

  #leavesToInputMethod(event: KeyboardEvent): boolean {
    if (MODIFIER_KEYS.has(event.key)) return false;
    // Windows starts no composition for a dead key: the result comes as the next key's input.
    const completesDeadKey =
      this.#afterDeadKey && (event.key.length === 1 || event.key === "Escape");
    this.#afterDeadKey = event.key === "Dead";
    return (
      completesDeadKey ||
      this.#afterDeadKey ||
      event.isComposing ||
      // The browser may have no name for a key that types several characters.
      event.key === "Unidentified" ||
      event.keyCode === INPUT_METHOD_KEY_CODE
    );
  }

  #onInput(event: InputEvent): void {
    if (!event.isComposing) this.#commitText();
  }

  /** Browsers disagree on which event ends a composition. Emptying the field sends it once. */
  #commitText(): void {
    const text = this.field.value;
    this.field.value = "";
    Object.assign(this.field.style, HIDDEN);
    this.#afterDeadKey = false;
    if (text) this.#send({ type: "text", text });
  }
}
