import type { PaintStep, ViewerInput } from "../core.ts";
import { toImageData } from "./dom.ts";
import { VideoStream } from "./video.ts";

type VideoStep = Extract<PaintStep, { type: "video" }>;

/** Draws at once and not on the next animation frame, which would only add delay. */
export class Painter {
  readonly #context: CanvasRenderingContext2D;
  readonly #send: (input: ViewerInput) => void;
  /** Absent once it is closed, or has turned out not to be supported. */
  #video: VideoStream | undefined = new VideoStream();

  constructor(context: CanvasRenderingContext2D, send: (input: ViewerInput) => void) {
    this.#context = context;
    this.#send = send;
  }

  /** A frame with video in it waits for the decoder, so that all of it appears together. */
  async paint(steps: PaintStep[]): Promise<void> {
    const last = steps.at(-1);
    const frame = last?.type === "video" ? await this.#decode(last) : undefined;
    const context = this.#context;
    for (const step of steps) {
      const { x, y, width, height } = step.area;
      if (step.type === "pixels") {
        context.putImageData(toImageData(step.pixels, width), x, y);
      } else if (step.type === "copy") {
        const { from } = step;
        context.drawImage(context.canvas, from.x, from.y, width, height, x, y, width, height);
      } else if (frame) {
        this.#drawVideo(frame, step);
        frame.close();
      }
    }
  }

  close(): void {
    this.#video?.close();
    this.#video = undefined;
  }

  async #decode({ data, isKey }: VideoStep): Promise<VideoFrame | undefined> {
    try {
      return await this.#video?.decode(data, isKey);
    } catch (thrown) {
      if (thrown instanceof DOMException && thrown.name === "NotSupportedError") this.close();
      this.#send({ type: this.#video ? "videoDropped" : "videoFailed" });
      return undefined;
    }
  }

  /** One clipped draw, since each draw may convert the whole frame's colours. */
  #drawVideo(frame: VideoFrame, { area, parts, scale }: VideoStep): void {
    const context = this.#context;
    context.save();
    context.beginPath();
    for (const { x, y, width, height } of parts) context.rect(x, y, width, height);
    context.clip();
    const [width, height] = [frame.displayWidth * scale, frame.displayHeight * scale];
    context.drawImage(frame, area.x, area.y, width, height);
    context.restore();
  }
}
