import type * as core from "../core.ts";
import { messageOf, SkyBridgeError } from "../errors.ts";
import type { FileSource, MaybePromise } from "./files.ts";
import { type Carrier, Lane, Outcome, type TransferHooks } from "./run.ts";

export interface SendOptions extends TransferHooks {
  /** Not needed for `config.text`. */
  source?: FileSource;
  config?: core.SenderConfig;
  /** Everything is listed and within the limits: the time to meet the peer and show the code. */
  onReady?(): MaybePromise<void>;
}

const NO_FILES: FileSource = {
  list: () => [],
  read: () => ({ data: new Uint8Array(), parts: [] }),
};

/**
 * Resolves when the receiver has verified and saved all that it could. If anything was left out,
 * the summary has a `failure`.
 */
export async function send(
  connection: Carrier,
  options: SendOptions,
): Promise<core.TransferSummary> {
  const { source = NO_FILES, config = {} } = options;
  const lane = new Lane(connection);
  const outcome = new Outcome(options);

  const feed = connection.start("sender", config, (output) => {
    switch (output.type) {
      case "list":
      case "read":
      case "fetch":
        return lane.add(() => answer(output, source, feed));
      case "ready":
        return lane.add(async () => {
          options.onEvent?.({ type: "listed", offer: output.offer });
          await options.onReady?.();
        });
      default:
        return outcome.hear(output);
    }
  });

  try {
    return await outcome.after(connection);
  } finally {
    // Not awaited: a read from a pipe may never end.
    void lane.close();
    source.release?.();
  }
}

export type SourceRequest = Extract<core.SenderOutput, { type: "list" | "read" | "fetch" }>;

export async function answer(
  request: SourceRequest,
  source: FileSource,
  reply: (input: core.SenderInput) => void,
): Promise<void> {
  if (request.type === "read")
    return reply({ type: "read", result: await source.read(request.ranges) });
  if (request.type === "fetch")
    return reply({ type: "fetched", file: source.fetch?.(request.path, request.limit) ?? {} });
  try {
    for await (const entries of source.list(request.folder, request.followLinks)) {
      reply({ type: "entries", entries });
    }
    reply({ type: "listed" });
  } catch (thrown) {
    if (thrown instanceof SkyBridgeError) throw thrown;
    reply({ type: "listed", error: messageOf(thrown) });
  }
}
