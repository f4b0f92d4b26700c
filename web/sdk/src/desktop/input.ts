import type { HeldModifiers, ScreenPoint, ViewerInput } from "../core.ts";
import { InputGate } from "./gate.ts";
import { KeyboardCapture } from "./keyboard.ts";
import { modifiersOf, NO_MODIFIERS } from "./modifiers.ts";
import { type PasteHandler, PasteRelay } from "./paste.ts";
import { capturePointer } from "./pointer.ts";
import { TouchGestures } from "./touch.ts";

export type ModifierName = "shift" | "control" | "alt" | "meta";

export interface InputState {
  /** Keys go by position and are really held, and the host's layout gives them their meaning. */
  physicalKeys: boolean;
  /** The pointer is locked, and only its motion is sent. */
  relativePointer: boolean;
  onScreenKeyboard: boolean;
  /** These apply to the next key, for a keyboard that has none. */
  latched: readonly ModifierName[];
}

export interface InputOptions {
  send: (input: ViewerInput) => void;
  /** A locked pointer has no cursor, so one is drawn here. `undefined` when the lock ends. */
  onLockedPointer: (position: ScreenPoint | undefined) => void;
}

interface KeyboardLock {
  keyboard?: { lock?(): Promise<void>; unlock?(): void };
}

/** Everything that the user does to a remote screen: keys, pointer, touch and paste. */
export class InputCapture {
  onChange: ((state: Readonly<InputState>) => void) | undefined;
  readonly #canvas: HTMLCanvasElement;
  readonly #options: InputOptions;
  readonly #gate: InputGate;
  readonly #paste: PasteRelay;
  readonly #keyboard: KeyboardCapture;
  /** Without control they still zoom and pan. */
  readonly #touch: TouchGestures;
  /** Present while input goes to the host. */
  #controlling: AbortController | undefined;
  #state: InputState = {
    physicalKeys: false,
    relativePointer: false,
    onScreenKeyboard: false,
    latched: [],
  };

  constructor(canvas: HTMLCanvasElement, options: InputOptions, signal: AbortSignal) {
    this.#canvas = canvas;
    this.#options = options;
    this.#gate = new InputGate(options.send);
    this.#paste = new PasteRelay(this.#gate);
    const send = (input: ViewerInput) => this.#sendKeys(input);
    this.#keyboard = new KeyboardCapture(canvas, send, this.#paste, signal);
    this.#touch = new TouchGestures(canvas, (input) => this.#pass(input), signal);

    const { field } = this;
    this.#setFieldMode(matchMedia("(pointer: coarse)").matches);
    const onPointer = ({ pointerType }: PointerEvent) =>
      this.#setFieldMode(pointerType === "touch");
    canvas.addEventListener("pointerdown", onPointer, { capture: true, signal });
    document.addEventListener("pointerlockchange", () => this.#onPointerLock(), { signal });
    document.addEventListener("fullscreenchange", () => this.#lockKeyboard(), { signal });
    field.addEventListener("blur", () => this.#update({ latched: [] }), { signal });
    signal.addEventListener("abort", () => this.setEnabled(false));
  }

  /** The hidden text field that has the focus while keys go to the host. */
  get field(): HTMLTextAreaElement {
    return this.#keyboard.field;
  }

  get state(): Readonly<InputState> {
    return this.#state;
  }

  setEnabled(enabled: boolean): void {
    if (enabled === Boolean(this.#controlling)) return;
    this.#touch.interrupt();
    this.#controlling?.abort();
    this.#controlling = enabled ? new AbortController() : undefined;
    if (this.#controlling) this.#capturePointer(this.#controlling.signal);
    else this.#gate.reset();
    this.#keyboard.setEnabled(enabled);
    this.#lockKeyboard();
  }

  capture(): void {
    this.#keyboard.capture();
  }

  /** With a handler, a paste key reaches the host only after the clipboard has. */
  setPasteHandler(handler: PasteHandler | undefined): void {
    this.#paste.handler = handler;
  }

  setPhysicalKeys(physicalKeys: boolean): void {
    this.#gate.pass({ type: "blur" });
    this.#keyboard.isPhysical = physicalKeys;
    this.#update({ physicalKeys });
  }

  /** Browsers allow this only in answer to a click or a key, and end it on Escape. */
  async lockPointer(): Promise<void> {
    this.capture();
    await this.#canvas.requestPointerLock();
  }

  /** A phone shows its keyboard when a field takes the focus in answer to a tap. */
  setOnScreenKeyboard(onScreenKeyboard: boolean): void {
    this.field.blur();
    this.#update({ onScreenKeyboard });
    this.#setFieldMode(true);
    this.capture();
  }

  toggleLatch(modifier: ModifierName): void {
    const others = this.#state.latched.filter((name) => name !== modifier);
    const wasLatched = others.length < this.#state.latched.length;
    this.#update({ latched: wasLatched ? others : [...others, modifier] });
  }

  /** Taps `key`, named as in `KeyboardEvent.key`, or with "" only the modifiers. */
  press(key: string, ...modifiers: ModifierName[]): void {
    const held: HeldModifiers = { ...NO_MODIFIERS };
    for (const name of [...modifiers, ...this.#state.latched]) held[name] = true;
    this.#update({ latched: [] });
    this.#pass({ type: "chord", key, modifiers: held });
  }

  type(text: string): void {
    this.#pass({ type: "text", text });
  }

  #pass(input: ViewerInput): void {
    if (this.#controlling) this.#gate.pass(input);
  }

  #sendKeys(input: ViewerInput): void {
    const isLatched = this.#state.latched.length > 0;
    if (isLatched && input.type === "text") {
      const [first = "", ...rest] = input.text;
      this.press(first);
      this.type(rest.join(""));
    } else if (
      isLatched &&
      input.type === "key" &&
      input.report.down &&
      !input.report.isComposing
    ) {
      this.press(input.report.key);
    } else {
      this.#pass(input);
    }
  }

  #capturePointer(signal: AbortSignal): void {
    const send = (input: ViewerInput) => this.#pass(input);
    const options = {
      send,
      // While the keyboard is elsewhere no release is seen, so a passing pointer presses nothing.
      modifiersOf: (event: MouseEvent) =>
        event.buttons !== 0 || this.field.matches(":focus")
          ? modifiersOf(event, this.#state.physicalKeys)
          : NO_MODIFIERS,
      onLockedMove: this.#options.onLockedPointer,
    };
    capturePointer(this.#canvas, options, signal);
  }

  /** A tap on the picture is a click, and must not raise the keyboard unasked. */
  #setFieldMode(isTouch: boolean): void {
    this.field.inputMode = isTouch && !this.#state.onScreenKeyboard ? "none" : "text";
  }

  #onPointerLock(): void {
    const relativePointer = document.pointerLockElement === this.#canvas;
    if (relativePointer === this.#state.relativePointer) return;
    this.#update({ relativePointer });
    if (relativePointer) return;
    this.#pass({ type: "blur" });
    this.#options.onLockedPointer(undefined);
  }

  /** In full screen, Chromium can pass on the shortcuts that it and the system would keep. */
  #lockKeyboard(): void {
    const { keyboard } = navigator as KeyboardLock;
    const isWanted = this.#controlling && document.fullscreenElement?.contains(this.#canvas);
    if (isWanted) void keyboard?.lock?.().catch(() => {});
    else keyboard?.unlock?.();
  }

  #update(change: Partial<InputState>): void {
    this.#state = { ...this.#state, ...change };
    this.onChange?.(this.#state);
  }
}
