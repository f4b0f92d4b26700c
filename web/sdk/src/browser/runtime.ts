// The library's functions in a browser: each is one session in the Worker.

import { expose } from "comlink";
import type { Purpose } from "../core.ts";
import { SkyBridgeError, toSkyBridgeError } from "../errors.ts";
import type { CallEvent } from "../events.ts";
import { aborted, type Call } from "../library/call.ts";
import type { Intake, Outgoing, Runtime } from "../library/functions.ts";
import { openSession, sharedCore } from "./client.ts";
import type { Command, Payload, SessionRequest } from "./messages.ts";
import { pickedFromInput } from "./picking.ts";

type Work = Pick<SessionRequest, "payload" | "pipe" | "confirmsPairing">;
type Listener = (event: CallEvent, command: (command: Command) => void) => Promise<void> | void;

/** Resolves when the session has closed in good order. */
export async function runCall(purpose: Purpose, call: Call, work: Work, onEvent?: Listener) {
  await Promise.race([sharedCore(), aborted(call.signal)]);
  call.signal.throwIfAborted();
  const request = { purposes: [purpose], settings: call.settings, ...work };
  await new Promise<void>((resolve, reject) => {
    const command = openSession(request, async (event) => {
      if (event.type === "closed") event.failure ? reject(event.failure) : resolve();
      try {
        call.tell(event);
        await onEvent?.(event, command);
      } catch (thrown) {
        call.cancel(toSkyBridgeError(thrown));
      }
    });
    call.signal.addEventListener("abort", () => {
      command({ type: "abort", failure: toSkyBridgeError(call.signal.reason).toFailure() });
    });
  });
}

export const browserRuntime: Runtime = {
  send: async (outgoing, call) => runCall("send", call, { payload: payloadOf(outgoing) }),

  receive({ into, accept }, call) {
    const acceptance = acceptanceFor(into);
    return runCall("receive", call, {}, async (event, command) => {
      if (event.type === "offer")
        command((await accept(event.offer)) ? acceptance : { type: "decline" });
      if (event.type === "plan") command({ type: "settle", acceptance: {} });
    });
  },

  pair: (accept, call) =>
    runCall("pair", call, { confirmsPairing: true }, async (event, command) => {
      if (event.type !== "pairingProposed") return;
      command({ type: (await accept(event.proposal)) ? "accept" : "decline" });
    }),

  pipe: (ends, call) => runCall("pipe", call, { pipe: lend(ends) }),
};

function payloadOf(outgoing: Outgoing): Payload {
  if ("text" in outgoing) return { text: outgoing.text };
  if ("files" in outgoing) return { picked: pickedFromInput(outgoing.files) };
  if ("source" in outgoing) return { name: outgoing.name, source: lend(outgoing.source) };
  throw new SkyBridgeError("unsupported", "A browser cannot open paths. Send { files } instead.");
}

function acceptanceFor(into: Intake["into"]): Command {
  if ("sink" in into) return { type: "accept", sink: lend(into.sink) };
  if (into.folder instanceof FileSystemDirectoryHandle) {
    return { type: "accept", destination: { type: "folder", handle: into.folder } };
  }
  const message = "A browser saves into a FileSystemDirectoryHandle or a WritableStream.";
  throw new SkyBridgeError("usage", message);
}

/** Not every browser can hand a stream itself to a Worker. */
function lend(methods: object): MessagePort {
  const { port1, port2 } = new MessageChannel();
  expose(methods, port1);
  return port2;
}
