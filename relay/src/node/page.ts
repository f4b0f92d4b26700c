// Serves the built page, compressed.

import { readFile, stat } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, constants, gzip } from "node:zlib";
import type { PageFile } from "../../wasm/room.js";

const ENCODERS = {
  // The two qualities above this one would keep the first visitor waiting for seconds.
  br: (file: Buffer) =>
    promisify(brotliCompress)(file, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } }),
  gzip: (file: Buffer) => promisify(gzip)(file),
  identity: (file: Buffer) => file,
};

type Encoding = keyof typeof ENCODERS;

export class Page {
  readonly #folder: string;
  readonly #bodies = new Map<string, { etag: string; body: Promise<Buffer> }>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Gives false, having sent nothing, if the page has no such file. */
  async serve(
    wanted: PageFile,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<boolean> {
    const file = join(this.#folder, wanted.path);
    const stats = await stat(file).catch(() => undefined);
    if (!stats?.isFile()) return false;

    const accepted = request.headers["accept-encoding"] ?? "";
    const encoding = (["br", "gzip"] as const).find((name) => accepted.includes(name));
    const etag = `W/"${stats.size}-${stats.mtimeMs}"`;
    const headers = { ...wanted.headers, ETag: etag };
    if (request.headers["if-none-match"] === etag) {
      response.writeHead(304, headers).end();
      return true;
    }
    const body = await this.#body(file, etag, encoding ?? "identity");
    response.writeHead(200, {
      ...headers,
      ...(encoding && { "Content-Encoding": encoding }),
      "Content-Length": body.length,
    });
    response.end(body);
    return true;
  }

  #body(file: string, etag: string, encoding: Encoding): Promise<Buffer> {
    const key = `${encoding} ${file}`;
    const cached = this.#bodies.get(key);
    if (cached?.etag === etag) return cached.body;
    const body = readFile(file).then<Buffer>(ENCODERS[encoding]);
    this.#bodies.set(key, { etag, body });
    body.catch(() => this.#bodies.delete(key));
    return body;
  }
}
