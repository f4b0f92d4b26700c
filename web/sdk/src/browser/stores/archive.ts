// Loaded on demand. It imports nothing of ours, or its chunk would import the Worker's script,
// which some browsers then run a second time.

import { configure, ZipWriter } from "@zip.js/zip.js/lib/zip-core-custom.js";

/** Headers and small files are gathered, as each write has a cost of its own. */
const GATHER_BYTES = 64 << 10;

const DEFLATE = 8;
const MAX_BLOCK_BYTES = 0xffff;

/**
 * Deflate's framing around bytes that stay as they are. A member's checksum follows it in a stream,
 * and a reader that goes from first byte to last, as Java's does, can find the end only of a
 * deflated one.
 */
class UncompressedBlocks extends TransformStream<Uint8Array, Uint8Array> {
  constructor() {
    const header = (length: number, isLast: boolean) =>
      Uint8Array.of(Number(isLast), length, length >> 8, ~length, ~length >> 8);
    super({
      transform(bytes, output) {
        const framed = new Uint8Array(bytes.length + 5 * Math.ceil(bytes.length / MAX_BLOCK_BYTES));
        for (let from = 0, to = 0; from < bytes.length; from += MAX_BLOCK_BYTES) {
          const block = bytes.subarray(from, from + MAX_BLOCK_BYTES);
          framed.set(header(block.length, false), to);
          framed.set(block, to + 5);
          to += 5 + block.length;
        }
        output.enqueue(framed);
      },
      flush: (output) => output.enqueue(header(0, true)),
    });
  }
}

configure({ CompressionStreamFallback: UncompressedBlocks });

interface Member {
  path: string;
  size?: number;
  modified?: number;
  mode?: number;
}

/** Writes a ZIP as a stream, without compression. It becomes ZIP64 where it has to. */
export class Archive {
  readonly #zip: ZipWriter<unknown>;
  readonly #write: (bytes: Uint8Array) => Promise<void>;
  readonly #gathered = new Uint8Array(GATHER_BYTES);
  #gatheredBytes = 0;

  constructor(write: (bytes: Uint8Array) => Promise<void>) {
    this.#write = write;
    const output = new WritableStream<Uint8Array>({
      write: async (bytes) => {
        if (this.#gatheredBytes + bytes.length > GATHER_BYTES) await this.#flush();
        if (bytes.length >= GATHER_BYTES) return write(bytes);
        this.#gathered.set(bytes, this.#gatheredBytes);
        this.#gatheredBytes += bytes.length;
      },
    });
    this.#zip = new ZipWriter(output, {
      compressionMethod: DEFLATE,
      level: 0,
      useWebWorkers: false,
    });
  }

  /** A member without contents is a folder. One is added at a time. */
  async add(member: Member, readable?: ReadableStream<Uint8Array>): Promise<void> {
    const { path, size, modified, mode } = member;
    const contents = readable && { readable, size };
    await this.#zip.add(readable ? path : `${path}/`, contents, {
      directory: !readable,
      lastModDate: new Date(modified ?? Date.now()),
      executable: Boolean(readable && mode && mode & 0o100),
    });
  }

  async close(): Promise<void> {
    await this.#zip.close();
    await this.#flush();
  }

  async #flush(): Promise<void> {
    const bytes = this.#gathered.slice(0, this.#gatheredBytes);
    this.#gatheredBytes = 0;
    if (bytes.length > 0) await this.#write(bytes);
  }
}
