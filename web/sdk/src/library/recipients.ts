// Sends one content to several paired devices at once.

import type { Content } from "../../api/index.js";
import { count } from "../amounts.ts";
import { SkyBridgeError, toSkyBridgeError } from "../errors.ts";

/**
 * Gives the results in the order of `names`. One failure stops no other. Once all have ended, it
 * throws with the code of the first that failed.
 */
export async function sendToEach<Result>(
  content: Content,
  names: readonly string[],
  sendTo: (name: string, content: Content) => Promise<Result>,
): Promise<Result[]> {
  const streams = "stream" in content ? fanOut(content.stream, names.length) : [];
  const outcomes = await Promise.allSettled(
    names.map((name, index) => {
      const stream = streams[index];
      const sending = sendTo(name, stream ? { ...content, stream } : content);
      // One that failed before it took its stream must not hold up the others.
      return sending.finally(() => void stream?.cancel().catch(() => {}));
    }),
  );
  const failed = outcomes.find((outcome) => outcome.status === "rejected");
  const results = outcomes.flatMap((it) => (it.status === "fulfilled" ? [it.value] : []));
  if (!failed) return results;
  const missed = names.filter((_, index) => outcomes[index]?.status === "rejected");
  const message =
    `Delivered to ${results.length} of ${count(names.length, "device")}, ` +
    `but not to ${missed.map((name) => JSON.stringify(name)).join(", ")}.`;
  const cause = toSkyBridgeError(failed.reason);
  throw new SkyBridgeError(cause.code, message, { cause });
}

/**
 * Unlike `tee`, it reads only when every branch that is left wants more. So the slowest sets the
 * pace, and nothing piles up.
 */
function fanOut(stream: ReadableStream<Uint8Array>, branches: number) {
  type Branch = ReadableStreamDefaultController<Uint8Array>;
  const reader = stream.getReader();
  const open = new Set<Branch>();
  const waiting = new Map<Branch, () => void>();
  let isReading = false;
  reader.closed.catch((thrown) => {
    for (const branch of open) branch.error(thrown);
  });

  async function advance(): Promise<void> {
    if (isReading || waiting.size === 0 || waiting.size < open.size) return;
    isReading = true;
    const { done, value } = await reader.read();
    isReading = false;
    const served = [...waiting];
    waiting.clear();
    for (const [branch, resolve] of served) {
      if (done) branch.close();
      else branch.enqueue(value);
      resolve();
    }
  }
  // A failed read has reached every branch by way of `closed`.
  const tryToAdvance = () => void advance().catch(() => {});

  return Array.from({ length: branches }, () => {
    let self: Branch;
    const source: UnderlyingDefaultSource<Uint8Array> = {
      start(controller) {
        self = controller;
        open.add(self);
      },
      pull: () =>
        new Promise<void>((resolve) => {
          waiting.set(self, resolve);
          tryToAdvance();
        }),
      cancel(reason) {
        open.delete(self);
        waiting.delete(self);
        if (open.size === 0) reader.cancel(reason).catch(() => {});
        tryToAdvance();
      },
    };
    return new ReadableStream(source, { highWaterMark: 0 });
  });
}
