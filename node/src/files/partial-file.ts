import * as fs from "node:fs";
import { promisify } from "node:util";
import type { WritePiece } from "../../../web/sdk/platform.ts";
import { isUnflushable } from "./flush.ts";
import { succeeds, writeAll } from "./io.ts";

const { O_CREAT, O_NOFOLLOW, O_TRUNC, O_WRONLY } = fs.constants;
const LARGE_WRITE_BYTES = 512 << 10;
const FLUSH_EVERY_BYTES = 32 << 20;

/** A file that is being written. A large one goes to the device meanwhile, not all at its end. */
export class PartialFile {
  readonly #fd: number;
  #unflushed = 0;
  #flushing: Promise<void> | undefined;
  #flushError: unknown;

  constructor(path: string, { offset, mode }: WritePiece) {
    const flags = O_WRONLY | O_CREAT | O_NOFOLLOW | (offset === 0 ? O_TRUNC : 0);
    this.#fd = fs.openSync(path, flags, mode ?? 0o666);
    try {
      if (offset > 0) fs.ftruncateSync(this.#fd, offset);
    } catch (thrown) {
      fs.closeSync(this.#fd);
      throw thrown;
    }
  }

  /** A large write takes another thread, while this one hashes and decrypts the next. */
  async write(bytes: Uint8Array, offset: number): Promise<void> {
    let done = 0;
    if (bytes.length >= LARGE_WRITE_BYTES) {
      done = (await promisify(fs.write)(this.#fd, bytes, 0, bytes.length, offset)).bytesWritten;
    }
    writeAll(this.#fd, bytes.subarray(done), offset + done);
    this.#unflushed += bytes.length;
    if (this.#unflushed >= FLUSH_EVERY_BYTES && !this.#flushing) this.#flushing = this.#flush();
  }

  async #flush(): Promise<void> {
    this.#unflushed = 0;
    try {
      await promisify(fs.fdatasync)(this.#fd);
    } catch (thrown) {
      // The system reports a failed write only once, so a later flush would seem to succeed.
      if (!isUnflushable(thrown)) this.#flushError = thrown;
    }
    this.#flushing = undefined;
  }

  /** Gives a promise only if there is a flush to wait for. */
  close(modified?: number): Promise<void> | undefined {
    if (this.#flushing) return this.#flushing.then(() => this.close(modified));
    if (modified !== undefined)
      succeeds(() => fs.futimesSync(this.#fd, new Date(), new Date(modified)));
    fs.closeSync(this.#fd);
    if (this.#flushError) throw this.#flushError;
    return undefined;
  }
}
