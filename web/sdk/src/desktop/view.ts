import type {
  DisplayLayout,
  PaintStep,
  ScreenPoint,
  ScreenStatistics,
  ViewerInput,
  ViewerOutput,
} from "../core.ts";
import { Arranger } from "./arranger.ts";
import { Cursor } from "./cursor.ts";
import { createElement } from "./dom.ts";
import { InputCapture } from "./input.ts";
import { layOut, type Scaling, sizeToFill, watchSize } from "./layout.ts";
import { Painter } from "./paint.ts";

export interface DesktopViewState {
  /** `waiting` lasts until the first picture. `stale` shows the last one, dimmed. */
  phase: "waiting" | "live" | "stale";
  /** Whether the host takes this viewer's keys and pointer. */
  control: boolean;
  /** Whether keys go to the host now. Shift+Escape gives them back to the page. */
  typing: boolean;
  scaling: Scaling;
  fullScreen: boolean;
  /** The host's monitors, if it has listed them. */
  layout?: DisplayLayout;
  /** Whether the host's screen takes the size of this view, while this viewer has control. */
  resizesHost: boolean;
}

export interface DesktopViewOptions {
  /** Passes an input to the core, in order. */
  send: (input: ViewerInput) => void;
  onChange?: (state: Readonly<DesktopViewState>) => void;
}

/** Draws a remote desktop and reports what the user does to it. It fills its parent. */
export class DesktopView {
  readonly element = createElement("div", "desktop-view", {
    position: "relative",
    width: "100%",
    height: "100%",
    overflow: "clip",
    minHeight: "200px",
    background: "var(--desktop-view-background, #0b0f17)",
  });
  /** Its backing store is the host's screen, pixel for pixel. */
  readonly canvas = createElement("canvas", "desktop-view-screen", {
    position: "absolute",
    maxWidth: "none",
    visibility: "hidden",
  });
  /** What is put here lies over a corner of the picture. */
  readonly overlay = createElement("div", "desktop-view-overlay", {
    position: "absolute",
    top: "0",
    right: "0",
    pointerEvents: "none",
  });
  readonly #viewport = createElement("div", "desktop-view-viewport", {
    position: "absolute",
    inset: "0",
  });
  readonly #notice = createElement("p", "desktop-view-notice", {
    position: "absolute",
    inset: "0",
    display: "grid",
    placeContent: "center",
    margin: "0",
    padding: "1em",
    textAlign: "center",
    whiteSpace: "pre-line",
    color: "var(--desktop-view-text, #e8edf6)",
    pointerEvents: "none",
  });
  readonly #lifetime = new AbortController();
  readonly #options: DesktopViewOptions;
  readonly #painter: Painter;
  readonly #arranger: Arranger;
  readonly #cursor = new Cursor(this.canvas);
  readonly input: InputCapture;
  /** Shown while the host's user is asked, who sees the same. */
  fingerprint = "";
  #hasPicture = false;
  #hasAskedForFullScreen = false;
  #waitingFor = "Waiting for the host…";
  #usesTouch = false;
  #onStatistics: ((statistics: ScreenStatistics) => void) | undefined;
  #state: DesktopViewState = {
    phase: "waiting",
    control: false,
    typing: false,
    scaling: "fit",
    fullScreen: false,
    resizesHost: false,
  };

  constructor(options: DesktopViewOptions) {
    const { canvas, element } = this;
    const { signal } = this.#lifetime;
    const context = canvas.getContext("2d", { alpha: false });
    if (!context) throw new Error("This browser cannot draw on a canvas.");
    this.#painter = new Painter(context, options.send);
    this.#arranger = new Arranger(options.send);
    this.#options = options;
    this.#viewport.append(canvas, this.#cursor.marker);
    const onLockedPointer = (position?: ScreenPoint) => this.#showPointer(position);
    this.input = new InputCapture(canvas, { send: this.#sendInput, onLockedPointer }, signal);

    canvas.tabIndex = 0;
    canvas.role = "application";
    canvas.ariaLabel = "Remote desktop";
    this.#notice.role = "status";
    this.#notice.textContent = this.#waitingFor;
    element.append(this.#viewport, this.input.field, this.#notice, this.overlay);

    const { field } = this.input;
    const onFullScreen = () =>
      this.#update({ fullScreen: document.documentElement.matches(":fullscreen") });
    field.addEventListener("focus", () => this.#update({ typing: true }), { signal });
    field.addEventListener("blur", () => this.#update({ typing: false }), { signal });
    canvas.addEventListener("pointerdown", () => this.focus(), { signal });
    canvas.addEventListener("pointerover", this.#notePointer, { signal });
    canvas.addEventListener("contextrestored", () => options.send({ type: "refresh" }), { signal });
    document.addEventListener("fullscreenchange", onFullScreen, { signal });
    watchSize(element, () => this.#layOut(), signal);
  }

  get state(): Readonly<DesktopViewState> {
    return this.#state;
  }

  /** Takes every output of the core's viewer, in order. */
  handle(output: ViewerOutput): void {
    switch (output.type) {
      case "waiting":
        this.#waitingFor = `Waiting for the host to let you in…\nFingerprint: ${this.fingerprint}`;
        this.#notice.textContent = this.#waitingFor;
        break;
      case "admitted":
        this.#update({ control: output.control });
        break;
      case "resize":
        Object.assign(this.canvas, output.size);
        this.#layOut();
        break;
      case "paint":
        void this.#paint(output.steps);
        break;
      case "layout":
        this.#update({ layout: output.layout });
        break;
      case "statistics":
        this.#onStatistics?.(output.statistics);
        break;
      case "cursor":
        void this.#cursor.setShape(output.shape);
        break;
      case "pointerAt":
        this.#cursor.moveTo(output.position);
        break;
    }
  }

  /** Dims the picture under `reason` and stops taking input, so that none arrives late. */
  markStale(reason = "The connection was interrupted. This picture may be out of date."): void {
    this.#notice.textContent = reason;
    this.#update({ phase: "stale" });
  }

  markLive(): void {
    this.#notice.textContent = this.#hasPicture ? "" : this.#waitingFor;
    this.#update({ phase: this.#hasPicture ? "live" : "waiting" });
  }

  setScaling(scaling: Scaling): void {
    this.#update({ scaling });
  }

  setResizesHost(resizesHost: boolean): void {
    this.#update({ resizesHost });
  }

  /** An index into the layout's monitors, or none for them all. */
  setMonitor(monitor: number | undefined): void {
    this.#arranger.setMonitor(monitor);
  }

  /** Calls back after one round trip to the host, unless it is called again first. */
  measure(onStatistics: (statistics: ScreenStatistics) => void): void {
    this.#onStatistics = onStatistics;
    this.#options.send({ type: "measure" });
  }

  /**
   * Browsers allow this only in answer to a click or a key. The whole document fills the display,
   * so that nothing that the page has to say is hidden.
   */
  async setFullScreen(fullScreen: boolean): Promise<void> {
    const isOurs = this.#hasAskedForFullScreen && this.#state.fullScreen;
    if (fullScreen === isOurs) return;
    this.#hasAskedForFullScreen = fullScreen;
    await (fullScreen ? document.documentElement.requestFullscreen() : document.exitFullscreen());
    this.focus();
  }

  focus(): void {
    this.input.capture();
  }

  destroy(): void {
    void this.setFullScreen(false);
    this.#lifetime.abort();
    this.#cursor.close();
    this.#painter.close();
    this.element.remove();
  }

  async #paint(steps: PaintStep[]): Promise<void> {
    await this.#painter.paint(steps);
    this.#options.send({ type: "painted" });
    if (!this.#hasPicture) this.#showFirstPicture();
  }

  /** A finger has no cursor, so the marker shows where it has put the host's. */
  readonly #notePointer = ({ pointerType }: PointerEvent) => {
    this.#usesTouch = pointerType === "touch";
    this.#showPointer();
  };

  readonly #sendInput = (input: ViewerInput) => {
    if (input.type === "pointer") this.#cursor.moveTo(input.position);
    this.#options.send(input);
  };

  #showFirstPicture(): void {
    this.#hasPicture = true;
    this.canvas.style.visibility = "visible";
    if (this.#state.phase === "waiting") this.markLive();
    // Someone who is typing elsewhere on the page must not find their keys going to the host.
    if (document.activeElement === document.body) this.focus();
  }

  #update(change: Partial<DesktopViewState>): void {
    this.#state = { ...this.#state, ...change };
    const { phase, control, typing } = this.#state;
    this.element.dataset.phase = phase;
    this.canvas.style.filter = phase === "stale" ? "grayscale(1) brightness(0.35)" : "";
    this.canvas.style.outline = typing ? "2px solid var(--desktop-view-focus, #5b9dff)" : "";
    this.#showPointer();
    this.input.setEnabled(phase === "live" && control);
    this.#layOut();
    this.#options.onChange?.(this.#state);
  }

  #showPointer(lockedAt?: ScreenPoint): void {
    const { phase, control } = this.#state;
    const isOwn = control && !this.#usesTouch && !this.input.state.relativePointer;
    this.#cursor.setMode(phase !== "live" ? "none" : isOwn ? "own" : "marker");
    if (lockedAt) this.#cursor.moveTo(lockedAt);
  }

  #layOut(): void {
    const { scaling, fullScreen, resizesHost } = this.#state;
    layOut(this.canvas, this.#viewport, scaling, fullScreen);
    this.#arranger.setSize(resizesHost ? sizeToFill(this.#viewport, scaling) : undefined);
    this.#cursor.render();
  }
}
