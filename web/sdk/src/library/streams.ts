// The caller's Web Streams, as the plain sources and sinks that can also cross to the Worker.

import { messageOf, SkyBridgeError } from "../errors.ts";
import type { ByteSink, ByteSource } from "../transfer/bytes.ts";
import type { Call } from "./call.ts";

/** The core's memory never shrinks, so it is not given a huge chunk at once. */
const LONGEST_READ = 1 << 20;

export interface Held {
  /** Ends the stream, if it is still open. */
  release(reason?: unknown): void;
}

/** The peer is not told the cause, which is the caller's own and may name its files. */
class UnreadableStream extends SkyBridgeError {
  constructor(cause: unknown) {
    const reason = messageOf(cause)
      .replace(/[\p{Cc}\p{Cf}]/gu, " ")
      .replace(/\.$/, "");
    super("storage", `Cannot read the stream: ${reason}.`, { cause });
  }

  override toFailure() {
    return { code: this.code, message: "Cannot read the stream." };
  }
}

/**
 * A stream that fails ends the call. One that `isWrittenTo` by the caller fails by being aborted,
 * which cancels, and its writer may reuse a buffer once its write has resolved.
 */
export function sourceOf(
  stream: ReadableStream<Uint8Array>,
  call: Call,
  { isWrittenTo = false } = {},
): ByteSource & Held {
  const reader = stream.getReader();
  const fail = (thrown: unknown) => {
    const isReason = isWrittenTo || thrown instanceof SkyBridgeError;
    call.cancel(isReason ? thrown : new UnreadableStream(thrown));
    throw call.signal.reason;
  };
  reader.closed.catch(fail).catch(() => {});
  let rest: Uint8Array = new Uint8Array();
  return {
    async read() {
      while (rest.length === 0) {
        const { done, value } = await reader.read().catch(fail);
        if (done) return undefined;
        if (!(value instanceof Uint8Array)) {
          fail(new SkyBridgeError("usage", "A stream's chunks must be Uint8Arrays."));
        }
        rest = value;
      }
      const taken = rest.subarray(0, LONGEST_READ);
      rest = rest.subarray(taken.length);
      // Posting a part to the Worker would clone all of its buffer.
      return isWrittenTo || taken.length < taken.buffer.byteLength ? new Uint8Array(taken) : taken;
    },
    release: (reason) => void reader.cancel(reason).catch(() => {}),
  };
}

/** A stream that fails cancels the call. */
export function sinkOf(stream: WritableStream<Uint8Array>, call: Call): ByteSink & Held {
  const writer = stream.getWriter();
  writer.closed.catch(call.cancel);
  const fail = (thrown: unknown) => {
    call.cancel(thrown);
    call.signal.throwIfAborted();
  };
  return {
    write: (bytes) => writer.write(bytes).catch(fail),
    close: () => writer.close().catch(fail),
    release: (reason) => void writer.abort(reason).catch(() => {}),
  };
}

/** Neither `fail` nor an abort of `writable` waits for a write that nobody is reading. */
export function passage() {
  let fail: (reason: unknown) => void = () => {};
  const through = new TransformStream<Uint8Array, Uint8Array>({
    start(controller) {
      fail = (reason) => controller.error(reason);
    },
  });
  // A transformer is not told of an abort, but a sink is.
  const writer = through.writable.getWriter();
  const writable = new WritableStream<Uint8Array>({
    start(controller) {
      controller.signal.addEventListener("abort", () => fail(controller.signal.reason));
      writer.closed.catch((reason) => controller.error(reason));
    },
    write: (bytes) => writer.write(bytes),
    close: () => writer.close(),
    abort: (reason) => fail(reason),
  });
  return { readable: through.readable, writable, fail };
}
