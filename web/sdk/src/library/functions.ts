// The public functions, written once over what a browser or Node can do.

import type * as api from "../../api/index.js";
import type * as core from "../core.ts";
import { SkyBridgeError, toSkyBridgeError } from "../errors.ts";
import type { ByteSink, ByteSource, PipeEnds } from "../transfer/bytes.ts";
import { requireWhole } from "../transfer/run.ts";
import { aborted, type Call, perform, performByCode } from "./call.ts";
import { refuseUnknown } from "./options.ts";
import { sendToEach } from "./recipients.ts";
import { passage, sinkOf, sourceOf } from "./streams.ts";

export type Outgoing =
  Exclude<api.Content, { stream: unknown }> | { name: string; source: ByteSource };

export interface Intake {
  into: { folder: string | api.FolderHandle } | { sink: ByteSink };
  /** It never rejects. */
  accept(offer: core.Offer): Promise<boolean>;
}

/** Each tells the call its events, the result among it, and resolves once it has ended in good order. */
export interface Runtime {
  send(outgoing: Outgoing, call: Call): Promise<void>;
  receive(intake: Intake, call: Call): Promise<void>;
  /** `accept` never rejects. */
  pair(accept: (proposal: api.PairingProposal) => Promise<boolean>, call: Call): Promise<void>;
  pipe(ends: PipeEnds, call: Call): Promise<void>;
}

export function functionsOn(runtime: Runtime): Omit<typeof api, "SkyBridgeError"> {
  const sendToOne = (content: api.Content, options: api.CallOptions) =>
    perform(options, (call) => send(runtime, content, call));
  const sendToAny = (content: api.Content, options: api.CallOptions | api.GroupOptions = {}) =>
    isForGroup(options) ? sendToGroup(sendToOne, content, options) : sendToOne(content, options);
  return {
    send: sendToAny as typeof api.send,
    receive: (into, { accept, ...options } = {}) =>
      performByCode(options, (call) => receive(runtime, into, accept, call)),
    pair: ({ accept, ...options } = {}) =>
      performByCode(options, (call) => pair(runtime, accept, call)),
    connect: (options = {}) => connect(runtime, options),
  };
}

function isForGroup(options: api.CallOptions | api.GroupOptions): options is api.GroupOptions {
  return Array.isArray(options.to);
}

async function sendToGroup(
  sendToOne: (content: api.Content, options: api.CallOptions) => Promise<api.Summary>,
  content: api.Content,
  { to: names, onEvent, ...options }: api.GroupOptions,
): Promise<api.Delivery[]> {
  checkContent(content);
  // Without a name, a call would make a code.
  if (names.length === 0 || [...names].some((name) => typeof name !== "string")) {
    throw new SkyBridgeError("usage", "`to` must hold the name of at least one device.");
  }
  const deliver = async (to: string, content: api.Content) => {
    const tell = (event: api.SkyBridgeEvent | api.Ending) => onEvent?.({ ...event, to });
    const summary = await sendToOne(content, { ...options, to, onEvent: tell }).catch((error) => {
      tell({ type: "failed", error });
      throw error;
    });
    tell({ type: "delivered", summary });
    return { to, ...summary };
  };
  return sendToEach(content, [...new Set(names)], deliver).catch((thrown) => {
    throw toSkyBridgeError(thrown);
  });
}

function checkContent(content: api.Content): void {
  const kinds = ["text", "files", "paths", "stream"].filter((kind) => kind in Object(content));
  if (kinds.length !== 1) {
    throw new SkyBridgeError(
      "usage",
      "Send one of { text }, { files }, { paths } or { name, stream }.",
    );
  }
  refuseUnknown(
    "fields of this content",
    content,
    "stream" in content ? ["name", "stream"] : kinds,
  );
}

async function send(runtime: Runtime, content: api.Content, call: Call): Promise<api.Summary> {
  checkContent(content);
  if ("stream" in content) {
    const source = sourceOf(content.stream, call);
    await runtime.send({ name: content.name, source }, call).finally(() => source.release());
  } else {
    await runtime.send(content, call);
  }
  return summaryOf(call);
}

async function receive(
  runtime: Runtime,
  destination: api.Destination,
  isWanted: api.ReceiveOptions["accept"],
  call: Call,
): Promise<api.Received> {
  const into =
    // Naming the class makes Node load all of Web Streams.
    typeof destination === "object" && destination instanceof WritableStream
      ? { sink: sinkOf(destination, call) }
      : { folder: destination };
  const accept = ({ kind, items, files, bytes }: core.Offer) =>
    ask(isWanted, { kind, items, files, bytes }, call);

  try {
    await runtime.receive({ into, accept }, call);
    const [summary, text] = [summaryOf(call), call.latest("text")?.text];
    if (text !== undefined && into.sink) {
      await Promise.race([writeText(into.sink, text), aborted(call.signal)]);
    }
    return { ...summary, text };
  } catch (thrown) {
    const error = call.signal.aborted ? call.signal.reason : toSkyBridgeError(thrown);
    into.sink?.release(error);
    throw error;
  }
}

/** With nobody to ask, the answer is yes. A callback that throws cancels the call. */
async function ask<Question>(
  callback: ((question: Question) => boolean | Promise<boolean>) | undefined,
  question: Question,
  call: Call,
): Promise<boolean> {
  try {
    return callback ? await callback(question) : true;
  } catch (thrown) {
    call.cancel(thrown);
    return false;
  }
}

async function writeText(sink: ByteSink, text: string): Promise<void> {
  await sink.write(new TextEncoder().encode(text));
  await sink.close();
}

async function pair(
  runtime: Runtime,
  isWanted: api.PairOptions["accept"],
  call: Call,
): Promise<api.PairedDevice> {
  await runtime.pair((proposal) => ask(isWanted, proposal, call), call);
  const event = call.latest("paired");
  if (!event) throw new Error("a pairing ended with no device");
  const { id, name, fingerprint } = event.paired.device;
  return { id, name, fingerprint };
}

function connect(runtime: Runtime, options: api.Options): Promise<api.Duplex> {
  const [outbound, inbound] = [passage(), passage()];
  return new Promise((resolve, reject) => {
    function onEvent(event: api.SkyBridgeEvent): void {
      options.onEvent?.(event);
      if (event.type !== "connected") return;
      const { info } = event;
      resolve({ info, readable: inbound.readable, writable: outbound.writable, closed });
    }
    const closed = performByCode({ ...options, onEvent }, (call) => {
      const { read } = sourceOf(outbound.readable, call, { isWrittenTo: true });
      const { write, close } = sinkOf(inbound.writable, call);
      return runtime.pipe({ read, write, close }, call);
    });
    closed.catch((error) => {
      for (const fail of [outbound.fail, inbound.fail, reject]) fail(error);
    });
  });
}

function summaryOf(call: Call): api.Summary {
  const event = call.latest("done");
  if (!event) throw new Error("a transfer ended with no summary");
  requireWhole(event.summary);
  const { files, bytes, transferredBytes } = event.summary;
  return { files, bytes, transferredBytes };
}
