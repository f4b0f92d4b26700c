// What every public function shares: its signal, its events and the errors that it rejects with.

import type * as api from "../../api/index.js";
import type { SenderConfig } from "../core.ts";
import { SkyBridgeError, toSkyBridgeError } from "../errors.ts";
import type { News } from "../news.ts";
import type { ExtraSettings, Settings } from "../settings.ts";
import type { ReceiveOptions } from "../transfer/index.ts";
import { refuseUnknown } from "./options.ts";

/** No entry of the package exports this key, so nothing under it is part of the public API. */
export const EXTRAS = Symbol("extras");

/** What the command line needs beyond the public options. */
export interface Extras {
  settings?: ExtraSettings;
  /** Hears all the news, of which `onEvent` hears a part. */
  onNews?(news: News): void;
  sender?: SenderConfig;
  /** Asks and answers in place of `accept`, and takes a text itself. */
  receiver?: Omit<ReceiveOptions, "open" | "onNews">;
}

export type Options = api.CallOptions & { [EXTRAS]?: Extras };

const SETTINGS = ["code", "to", "relay", "name", "path", "policy", "suite", "via", "home"] as const;

export interface Call {
  settings: Settings;
  extras: Extras;
  /** Its reason is always a `SkyBridgeError`. */
  signal: AbortSignal;
  /** The peer is told, but not the reason: that is the caller's own, and stays here as `cause`. */
  cancel(reason?: unknown): void;
  tell(news: News): void;
  /** The latest news of one kind. */
  latest<Type extends News["type"]>(type: Type): Extract<News, { type: Type }> | undefined;
}

export async function perform<Result>(
  options: Options,
  work: (call: Call) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const { signal } = controller;
  const cancel = (reason?: unknown) => controller.abort(cancellation(reason));
  const onAbort = () => cancel(options.signal?.reason);
  const heard = new Map<News["type"], News>();
  const latest = ((type) => heard.get(type)) as Call["latest"];
  function tell(news: News): void {
    heard.set(news.type, news);
    options[EXTRAS]?.onNews?.(news);
    const event = eventFor(news);
    try {
      if (event) options.onEvent?.(event);
    } catch (thrown) {
      cancel(thrown);
    }
  }

  try {
    refuseUnknown("options", options, [...SETTINGS, "signal", "onEvent"]);
    const mistyped = SETTINGS.find((key) => typeof (options[key] ?? "") !== "string");
    if (mistyped) throw new SkyBridgeError("usage", `\`${mistyped}\` must be a string.`);
    if (options.code !== undefined && options.to !== undefined) {
      throw new SkyBridgeError("usage", "Give either `code` or `to`, not both.");
    }
    if (options.signal?.aborted) onAbort();
    options.signal?.addEventListener("abort", onAbort);
    signal.throwIfAborted();
    const extras = options[EXTRAS] ?? {};
    const { code, to, relay, name, path, policy, suite, via, home } = options;
    const settings = { code, to, relay, name, path, policy, suite, via, home, ...extras.settings };
    return await work({ settings, extras, signal, cancel, tell, latest });
  } catch (thrown) {
    const error = toSkyBridgeError(thrown);
    if (!signal.aborted) throw error;
    // The core may have added what the interruption leaves behind.
    const { code, message, cause }: SkyBridgeError = signal.reason;
    const saysMore = error.message.startsWith(`${message} `);
    throw saysMore ? new SkyBridgeError(code, error.message, { cause }) : signal.reason;
  } finally {
    options.signal?.removeEventListener("abort", onAbort);
  }
}

/** For the functions that cannot call a paired device. */
export const performByCode: typeof perform = async (options, work) => {
  if (options.to === undefined) return perform(options, work);
  throw new SkyBridgeError("usage", "Only `send` and a desktop take `to`. Use a code.");
};

/** For a race with a wait that knows nothing of the signal. */
export function aborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
  });
}

function cancellation(cause: unknown): SkyBridgeError {
  if (cause instanceof SkyBridgeError) return cause;
  return cause instanceof Error && cause.name === "TimeoutError"
    ? new SkyBridgeError("timeout", "The time that was allowed has run out.", { cause })
    : new SkyBridgeError("cancelled", "Cancelled.", { cause });
}

/** Fields are copied by name, so that nothing becomes public by accident. */
function eventFor(news: News): api.SkyBridgeEvent | undefined {
  switch (news.type) {
    case "code":
      return { type: "code", code: news.code, link: news.link };
    case "connected": {
      const { peerName, fingerprint, suite, path, postQuantum, forwardSecret } = news.info;
      const info = { peerName, fingerprint, suite, path, postQuantum, forwardSecret };
      return { type: "connected", info };
    }
    case "path":
      return { type: "path", path: news.path };
    case "stalled":
    case "warning":
      return { type: news.type, message: news.message };
    case "resumed":
      return { type: "resumed" };
    case "progress":
      return { type: "progress", bytes: news.progress.bytes, total: news.progress.total };
    case "notice": {
      const { kind, path: file, detail } = news.notice;
      return { type: "notice", kind, file, detail };
    }
    default:
      return undefined;
  }
}
