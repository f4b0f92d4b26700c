import type { ViewerInput } from "../core.ts";
import { NO_MODIFIERS as modifiers } from "./modifiers.ts";
import { hostPosition, type Spot } from "./pointer.ts";
import { Zoom } from "./zoom.ts";

const [LEFT, RIGHT, MIDDLE] = [1, 2, 4];
/** By the number of fingers. */
const TAP_BUTTONS = [0, LEFT, RIGHT, MIDDLE];
const LONG_PRESS_MS = 450;
/** How far a finger may stray and still be tapping, in CSS pixels. */
const SLOP = 10;
/** A second tap this soon and this near lands on the first, so that it is a double click. */
const DOUBLE_TAP = { ms: 400, distance: 24 };
/** A notch is 120, and moves a host's window by about 40 of its pixels. */
const WHEEL_PER_HOST_PIXEL = 3;
/** A page's scale is rounded, so it may be a little over 1 when it is not zoomed. */
const PAGE_ZOOMED = 1.01;

/** `undecided` becomes a tap if nothing else happens. `held` follows a long press. */
type Gesture = "undecided" | "held" | "drag" | "scroll" | "pan" | "pinch" | "over";

/** Where the fingers are, taken together. */
interface Grip extends Spot {
  spread: number;
}

/**
 * A tap clicks: left, right or middle, for one, two or three fingers. A long press drags, or
 * right-clicks if it does not move. Sliding scrolls, except that one finger pans a picture that is
 * cropped, and pinching zooms.
 */
export class TouchGestures {
  readonly #canvas: HTMLCanvasElement;
  readonly #send: (input: ViewerInput) => void;
  readonly #zoom: Zoom;
  readonly #fingers = new Map<number, Spot>();
  #gesture: Gesture = "over";
  #mostFingers = 0;
  /** The grip when the gesture last acted. */
  #grip: Grip = { clientX: 0, clientY: 0, spread: 0 };
  #lastTap: { spot: Spot; at: number } | undefined;
  #longPress: ReturnType<typeof setTimeout> | undefined;

  /** Zooming moves the canvas's parent. It all ends when `signal` aborts. */
  constructor(canvas: HTMLCanvasElement, send: (input: ViewerInput) => void, signal: AbortSignal) {
    this.#canvas = canvas;
    this.#send = send;
    const viewport = canvas.parentElement ?? canvas;
    this.#zoom = new Zoom(viewport);
    const on = (
      type: `pointer${"down" | "move" | "up" | "cancel"}`,
      act: (event: PointerEvent) => void,
    ) =>
      viewport.addEventListener(type, (event) => event.pointerType === "touch" && act(event), {
        signal,
      });
    on("pointerdown", (event) => this.#onDown(event));
    on("pointermove", (event) => this.#onMove(event));
    on("pointerup", (event) => this.#onEnd(event));
    on("pointercancel", (event) => this.#onEnd(event));
    // If the browser has zoomed the whole page, only its own gestures can undo that.
    const claimGestures = () => {
      viewport.style.touchAction =
        (visualViewport?.scale ?? 1) > PAGE_ZOOMED ? "manipulation" : "none";
    };
    claimGestures();
    visualViewport?.addEventListener("resize", claimGestures, { signal });
    signal.addEventListener("abort", () => this.interrupt());
  }

  /** The fingers that are down do nothing more. */
  interrupt(): void {
    clearTimeout(this.#longPress);
    this.#gesture = "over";
  }

  #onDown({ pointerId, clientX, clientY }: PointerEvent): void {
    clearTimeout(this.#longPress);
    this.#fingers.set(pointerId, { clientX, clientY });
    if (this.#fingers.size === 1) {
      this.#gesture = "undecided";
      this.#mostFingers = 0;
      this.#longPress = setTimeout(() => this.#onLongPress(), LONG_PRESS_MS);
    } else if (this.#gesture === "held") {
      this.#gesture = "undecided";
    } else if (this.#gesture === "pan" || this.#gesture === "scroll") {
      this.#gesture = "pinch";
    }
    this.#mostFingers = Math.max(this.#mostFingers, this.#fingers.size);
    this.#grip = this.#measure();
  }

  #onLongPress(): void {
    if (this.#gesture !== "undecided" || !this.#isOnScreen(this.#grip)) return;
    this.#gesture = "held";
    this.#point(this.#grip, 0);
    navigator.vibrate?.(10);
  }

  #onMove({ pointerId, clientX, clientY }: PointerEvent): void {
    if (!this.#fingers.has(pointerId)) return;
    this.#fingers.set(pointerId, { clientX, clientY });
    const [last, grip] = [this.#grip, this.#measure()];
    if (this.#gesture === "undecided" || this.#gesture === "held") {
      if (!this.#decide(last, grip)) return;
    }
    this.#grip = grip;
    const [x, y] = [grip.clientX - last.clientX, grip.clientY - last.clientY];
    if (this.#gesture === "drag") this.#point(grip, LEFT);
    if (this.#gesture === "scroll") this.#scroll(x, y);
    if (this.#gesture === "pinch" && last.spread > 0) {
      this.#zoom.scaleBy(grip.spread / last.spread, last);
    }
    if (this.#gesture === "pan" || this.#gesture === "pinch") this.#zoom.panBy(x, y);
  }

  /** Fingers report one at a time, so a slide changes their spread a little too. */
  #decide(start: Grip, grip: Grip): boolean {
    const [slide, stretch] = [distance(start, grip), Math.abs(grip.spread - start.spread)];
    if (slide <= SLOP && stretch <= SLOP) return false;
    if (this.#gesture === "held") this.#gesture = "drag";
    else if (stretch > slide / 2) this.#gesture = "pinch";
    else if (this.#fingers.size === 1 && this.#zoom.isCropped) this.#gesture = "pan";
    else this.#gesture = "scroll";
    if (this.#gesture === "drag") this.#point(start, LEFT);
    if (this.#gesture === "scroll") this.#point(start, 0);
    return true;
  }

  #onEnd({ type, pointerId, timeStamp }: PointerEvent): void {
    if (!this.#fingers.delete(pointerId)) return;
    clearTimeout(this.#longPress);
    const isLifted = type === "pointerup";
    if (this.#gesture === "drag") this.#point(this.#grip, 0);
    if (this.#gesture === "held" && isLifted) this.#click(this.#grip, RIGHT);
    if (this.#gesture === "undecided" && isLifted) this.#tap(timeStamp);
    this.#gesture = "over";
  }

  #tap(at: number): void {
    const last = this.#lastTap;
    const isDouble =
      last && at - last.at < DOUBLE_TAP.ms && distance(last.spot, this.#grip) < DOUBLE_TAP.distance;
    const spot = isDouble ? last.spot : this.#grip;
    this.#lastTap = { spot, at };
    if (this.#isOnScreen(spot)) this.#click(spot, TAP_BUTTONS[this.#mostFingers] ?? 0);
  }

  #click(spot: Spot, button: number): void {
    this.#point(spot, button);
    this.#point(spot, 0);
  }

  #point(spot: Spot, buttons: number): void {
    const position = hostPosition(this.#canvas, spot);
    this.#send({ type: "pointer", position, buttons, modifiers });
  }

  /** The content follows the fingers. */
  #scroll(x: number, y: number): void {
    const hostPixels = this.#canvas.width / this.#canvas.getBoundingClientRect().width;
    const scale = -hostPixels * WHEEL_PER_HOST_PIXEL;
    this.#send({ type: "wheel", x: x * scale, y: y * scale, unit: "pixel", modifiers });
  }

  #isOnScreen({ clientX, clientY }: Spot): boolean {
    const { left, right, top, bottom } = this.#canvas.getBoundingClientRect();
    return clientX >= left && clientX < right && clientY >= top && clientY < bottom;
  }

  #measure(): Grip {
    const spots = [...this.#fingers.values()];
    const mean = (of: (spot: Spot) => number) =>
      spots.reduce((sum, spot) => sum + of(spot), 0) / spots.length;
    const middle = { clientX: mean((it) => it.clientX), clientY: mean((it) => it.clientY) };
    return { ...middle, spread: mean((spot) => distance(spot, middle)) };
  }
}

function distance(from: Spot, to: Spot): number {
  return Math.hypot(to.clientX - from.clientX, to.clientY - from.clientY);
}
