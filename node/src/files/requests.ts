// A source or a store, as the module uses it: `start`, any number of `request`s, and `close`.

import type * as sdk from "../../../web/sdk/platform.ts";
import { answer, carryOut, Lane, toSkyBridgeError } from "../../../web/sdk/platform.ts";
import { discard } from "../platform/garbage.ts";

/** It copies a reply at once. */
type Deliver<Reply> = (result: { Ok: Reply } | { Err: sdk.Failure }) => void;

function replies<Reply>() {
  let deliver: Deliver<Reply>;
  const abort = (thrown: unknown) => deliver({ Err: toSkyBridgeError(thrown).toFailure() });
  return {
    start(to: Deliver<Reply>): void {
      deliver = to;
    },
    reply: (reply: Reply) => deliver({ Ok: reply }),
    newLane: () => new Lane({ abort }),
  };
}

export function serveSource(source: sdk.FileSource) {
  const { start, reply, newLane } = replies<sdk.SenderInput>();
  const lane = newLane();
  return {
    start,
    request: (request: sdk.SourceRequest) => lane.add(() => answer(request, source, reply)),
    close(): void {
      // Not awaited: a read may never end.
      void lane.close();
      source.release?.();
    },
  };
}

export function serveStore(store: sdk.FileStore) {
  const { start, reply, newLane } = replies<sdk.StoreReply>();
  const [contents, changes] = [newLane(), newLane()];
  return {
    start,
    request(request: sdk.StoreRequest): void {
      const lane = request.type === "apply" ? changes : contents;
      lane.add(async () => {
        reply(await carryOut(request, store));
        if (request.type === "write") discard(request.data);
      });
    },
    async close(): Promise<void> {
      await Promise.all([contents.close(), changes.close()]);
      await store.abandon?.();
    },
  };
}
