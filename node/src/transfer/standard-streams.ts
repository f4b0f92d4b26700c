// Standard input and output, as the Web Streams that the library takes.

import { createReadStream, fstatSync, fsyncSync } from "node:fs";
import { inert, inertLines } from "../../../web/sdk/src/core.ts";
import { messageOf, SkyBridgeError } from "../../../web/sdk/src/errors.ts";
import { storageError } from "../files/errors.ts";
import { isUnflushable } from "../files/flush.ts";
import { writeAll } from "../files/io.ts";

const STDIN = 0;
const STDOUT = 1;

/** Nothing is read until it is asked for, since a prompt may come first. */
export function standardInput(): ReadableStream<Uint8Array> {
  const stats = fstatSync(STDIN);
  // Node's own stream takes these for empty.
  const isOdd = stats.isBlockDevice() || stats.isDirectory();
  const input = isOdd ? createReadStream("", { fd: STDIN }) : process.stdin;
  const chunks = input[Symbol.asyncIterator]();
  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const { done, value } = await chunks.next().catch((thrown) => {
      throw new SkyBridgeError("storage", `Cannot read the stream: ${inert(messageOf(thrown))}.`);
    });
    if (done) controller.close();
    else controller.enqueue(value);
  }
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

/** Bytes reach a file or a pipe exactly. A terminal gets them with its controls spelt out. */
export function standardOutput(): WritableStream<Uint8Array> {
  const decoder = process.stdout.isTTY ? new TextDecoder() : undefined;
  return new WritableStream({
    write: (data) =>
      writeStdout(decoder ? inertLines(decoder.decode(data, { stream: true })) : data),
    close() {
      try {
        if (fstatSync(STDOUT).isFile()) fsyncSync(STDOUT);
      } catch (thrown) {
        if (!isUnflushable(thrown)) throw storageError("write to standard output", thrown);
      }
    },
  });
}

export async function writeStdout(data: Uint8Array | string): Promise<void> {
  try {
    // Node's own stream takes a short write to a file, as on a full disk, for a whole one.
    if (fstatSync(STDOUT).isFile()) {
      return writeAll(STDOUT, typeof data === "string" ? Buffer.from(data) : data);
    }
    await new Promise<void>((resolve, reject) => {
      process.stdout.write(data, (error) => (error ? reject(error) : resolve()));
    });
  } catch (thrown) {
    throw storageError("write to standard output", thrown);
  }
}
