// VP8 through WebCodecs, one frame at a time.

/** That of the core's video jobs, with the primaries of a desktop so that no colour shifts. */
export const COLOUR_SPACE: VideoColorSpaceInit = {
  primaries: "bt709",
  transfer: "iec61966-2-1",
  matrix: "smpte170m",
  fullRange: false,
};

/** Browsers drop a frame without a word. Flushing a codec that is silent for this long shows it. */
const FLUSH_AFTER_MS = 1000;
/** A codec that does not answer even that is taken to have failed. */
const TIMEOUT_MS = 5000;

/** Turns a codec's callbacks into one answer for each input. Close the codec after a failure. */
export class Answers<Output> {
  #waiting: { resolve(output: Output): void; reject(error: unknown): void } | undefined;

  readonly output = (output: Output) => this.#waiting?.resolve(output);
  readonly error = (error: unknown) => this.#waiting?.reject(error);

  /** `input` returns the codec that it has given something to. */
  to(input: () => { flush(): Promise<void> }): Promise<Output> {
    const timers: ReturnType<typeof setTimeout>[] = [];
    return new Promise<Output>((resolve, reject) => {
      this.#waiting = { resolve, reject };
      const codec = input();
      const giveUp = () => reject(new Error("The codec dropped a frame."));
      timers.push(setTimeout(() => codec.flush().then(giveUp, giveUp), FLUSH_AFTER_MS));
      timers.push(setTimeout(giveUp, TIMEOUT_MS));
    }).finally(() => timers.forEach(clearTimeout));
  }
}

export class VideoStream {
  readonly #answers = new Answers<VideoFrame>();
  #decoder: VideoDecoder | undefined;
  #frames = 0;
  #awaitsKey = false;

  /**
   * Rejects if the frame is lost, and then gives nothing for those that build on it. The caller
   * closes the frame.
   */
  async decode(data: Uint8Array, isKey: boolean): Promise<VideoFrame | undefined> {
    if (this.#awaitsKey && !isKey) return undefined;
    this.#awaitsKey = false;
    try {
      return await this.#answers.to(() => {
        // A browser may close a decoder that has been idle.
        if (this.#decoder?.state !== "configured") this.#decoder = this.#open();
        const type = isKey ? "key" : "delta";
        this.#decoder.decode(new EncodedVideoChunk({ type, timestamp: this.#frames++, data }));
        return this.#decoder;
      });
    } catch (thrown) {
      this.#awaitsKey = true;
      this.close();
      throw thrown;
    }
  }

  close(): void {
    if (this.#decoder?.state === "configured") this.#decoder.close();
  }

  #open(): VideoDecoder {
    const decoder = new VideoDecoder(this.#answers);
    decoder.configure({
      codec: "vp8",
      colorSpace: COLOUR_SPACE,
      optimizeForLatency: true,
      // Hardware decoders may hold frames back, and have limits of size.
      hardwareAcceleration: "prefer-software",
    });
    return decoder;
  }
}
