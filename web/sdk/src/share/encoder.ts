// Carries out the core's video jobs with WebCodecs.

import type { VideoJob } from "../core.ts";
import { Answers, COLOUR_SPACE } from "../desktop/video.ts";

const FRAME_RATE = 30;
/** WebCodecs takes no quantiser for VP8, so it stands for a bitrate that halves every few steps. */
const FINEST_BITS_PER_PIXEL = 0.2;
const STEPS_TO_HALVE = 10;

export class JobEncoder {
  readonly #answers = new Answers<EncodedVideoChunk>();
  #encoder: VideoEncoder | undefined;
  #settings = "";
  #frames = 0;

  /** Gives nothing if the frame is lost. The core then sends it without loss, and tries again later. */
  async encode(job: VideoJob): Promise<Uint8Array | undefined> {
    try {
      const chunk = await this.#answers.to(() => this.#submit(job));
      const bytes = new Uint8Array(chunk.byteLength);
      chunk.copyTo(bytes);
      return bytes;
    } catch {
      this.close();
      return undefined;
    }
  }

  close(): void {
    if (this.#encoder?.state === "configured") this.#encoder.close();
  }

  #submit({ size, isKey, quantiser, planes }: VideoJob): VideoEncoder {
    if (isKey || this.#encoder?.state !== "configured") {
      this.close();
      this.#encoder = new VideoEncoder(this.#answers);
      this.#settings = "";
    }
    const halvings = Math.floor(quantiser / STEPS_TO_HALVE);
    const bitsPerFrame = (size.width * size.height * FINEST_BITS_PER_PIXEL) / 2 ** halvings;
    const config: VideoEncoderConfig = {
      ...size,
      codec: "vp8",
      framerate: FRAME_RATE,
      bitrate: Math.ceil(bitsPerFrame * FRAME_RATE),
      latencyMode: "realtime",
    };
    if (JSON.stringify(config) !== this.#settings) this.#encoder.configure(config);
    this.#settings = JSON.stringify(config);

    const frame = new VideoFrame(planes, {
      format: "I420",
      codedWidth: size.width,
      codedHeight: size.height,
      colorSpace: COLOUR_SPACE,
      timestamp: Math.round((this.#frames++ * 1e6) / FRAME_RATE),
    });
    try {
      this.#encoder.encode(frame, { keyFrame: isKey });
      return this.#encoder;
    } finally {
      frame.close();
    }
  }
}
