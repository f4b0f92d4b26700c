// Data channels, which live in a child process: see webrtc-process.ts.

import type { ChildProcess } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import type * as Library from "node-datachannel";
import type { IceServer, Link, LinkListener, RtcOptions } from "../../../web/sdk/platform.ts";
import { load } from "./load.ts";
import type { Order, Report } from "./webrtc-process.ts";

export const ICE_URL = /^(stun|turn):(\[[^\]]+\]|[^:?]+)(?::(\d+))?(?:\?transport=udp)?$/;

/** Beside the command line's bundle, the library's, or this source. */
const SCRIPTS = ["webrtc-process.js", "sdk-webrtc.mjs", "webrtc-process.ts"];

function findScript(): URL | undefined {
  return SCRIPTS.map((name) => new URL(name, import.meta.url)).find(existsSync);
}

/** The library is optional, and slow enough to load that only a dial does it. */
export function hasWebRtc(): boolean {
  try {
    return Boolean(createRequire(import.meta.url).resolve("node-datachannel") && findScript());
  } catch {
    return false;
  }
}

export async function webRtcLoads(): Promise<boolean> {
  if (!hasWebRtc()) return false;
  const child = startProcess();
  const loads = await new Promise<boolean>((resolve) => {
    const failed = () => resolve(false);
    child.on("error", failed).on("exit", failed);
    child.on("message", () => resolve(true));
  });
  if (child.connected) child.disconnect();
  return loads;
}

function startProcess(): ChildProcess {
  const options = {
    execArgv: [],
    // What this process preloads or listens on, such as a debugger, is not for that one.
    env: { ...process.env, NODE_OPTIONS: "" },
    serialization: "advanced" as const,
    stdio: "ignore" as const,
    // Ctrl-C must not end it before it has carried our last words.
    detached: true,
    windowsHide: true,
  };
  return load("node:child_process").fork(findScript() ?? "", options);
}

/** One process for all links. It ends with the last of them, or with this process. */
class Helper {
  static #current: Helper | undefined;
  readonly #child = startProcess();
  readonly #listeners = new Map<number, LinkListener>();
  #lastId = 0;

  static get(): Helper {
    Helper.#current ??= new Helper();
    return Helper.#current;
  }

  constructor() {
    const lost = () => {
      this.#retire();
      for (const listener of this.#listeners.values()) listener.closed("the WebRTC library failed");
    };
    this.#child.on("error", lost).on("exit", lost).unref();
    this.#child.on("message", ([id, report]: [number, Report]) => {
      const listener = this.#listeners.get(id);
      if (report.type === "message") listener?.message(report.bytes);
      else if (report.type === "signal") listener?.signal(report.signal);
      else if (report.type === "opened") listener?.opened();
      else listener?.closed(report.reason);
    });
  }

  dial(dial: Order, listener: LinkListener): Link {
    const id = ++this.#lastId;
    // A write fails only if the process has ended, which is reported by itself.
    const give = (order: Order, written = () => {}) => {
      if (this.#child.connected) this.#child.send([id, order], written);
      else written();
    };
    this.#listeners.set(id, listener);
    give(dial);
    return {
      send: (bytes) => give({ type: "send", bytes }),
      signal: (signal) => give({ type: "signal", signal }),
      close: async () => {
        this.#listeners.delete(id);
        const isLast = this.#listeners.size === 0;
        if (isLast) this.#retire();
        await new Promise<void>((written) => give({ type: "close" }, written));
        if (isLast && this.#child.connected) this.#child.disconnect();
      },
    };
  }

  #retire(): void {
    if (Helper.#current === this) Helper.#current = undefined;
  }
}

export function dialRtc({ offerer, iceServers }: RtcOptions, listener: LinkListener): Link {
  const servers = iceServers.flatMap(udpServers);
  return Helper.get().dial({ type: "dial", offerer, iceServers: servers }, listener);
}

/** The library reaches STUN and TURN servers over UDP only. */
function udpServers({ urls, username, credential }: IceServer): (string | Library.IceServer)[] {
  return urls.flatMap((url): (string | Library.IceServer)[] => {
    const [, scheme, host, port = "3478"] = ICE_URL.exec(url) ?? [];
    if (host === undefined) return [];
    if (scheme === "stun") return [`stun:${host}:${port}`];
    // Outside a URL, it takes an IPv6 address without brackets.
    const hostname = host.replace(/^\[|\]$/g, "");
    return [{ hostname, port: Number(port), username, password: credential, relayType: "TurnUdp" }];
  });
}
