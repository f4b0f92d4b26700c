import { clamp, type Spot } from "./pointer.ts";

const MAX_SCALE = 8;

/** Magnifies the picture under the fingers. The host knows nothing of it. */
export class Zoom {
  readonly #viewport: HTMLElement;
  #scale = 1;
  #x = 0;
  #y = 0;

  constructor(viewport: HTMLElement) {
    this.#viewport = viewport;
  }

  /** Whether part of the picture is out of sight. */
  get isCropped(): boolean {
    const { scrollWidth, clientWidth, scrollHeight, clientHeight } = this.#viewport;
    return this.#scale > 1 || scrollWidth > clientWidth + 1 || scrollHeight > clientHeight + 1;
  }

  /** What is under `focus` stays there. */
  scaleBy(factor: number, focus: Spot): void {
    const { left, top } = this.#viewport.getBoundingClientRect();
    const scale = clamp(this.#scale * factor, 1, MAX_SCALE);
    const growth = scale / this.#scale - 1;
    this.#scale = scale;
    this.#place(
      this.#x - (focus.clientX - left) * growth,
      this.#y - (focus.clientY - top) * growth,
    );
  }

  /** What the magnified view cannot take scrolls a picture that is at its actual size. */
  panBy(x: number, y: number): void {
    const [wantedX, wantedY] = [this.#x + x, this.#y + y];
    this.#place(wantedX, wantedY);
    this.#viewport.scrollBy((this.#x - wantedX) / this.#scale, (this.#y - wantedY) / this.#scale);
  }

  #place(x: number, y: number): void {
    const { offsetWidth, offsetHeight, style } = this.#viewport;
    this.#x = clamp(x, offsetWidth * (1 - this.#scale), 0);
    this.#y = clamp(y, offsetHeight * (1 - this.#scale), 0);
    style.transformOrigin = "0 0";
    style.transform =
      this.#scale > 1 ? `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})` : "";
  }
}
