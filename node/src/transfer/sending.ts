// What `send` makes of its arguments, and what it prints.

import { readFileSync, statSync } from "node:fs";
import type { Content } from "../../../web/sdk/api/index.js";
import {
  inert,
  type LinkPolicy,
  type PatternFile,
  type SenderConfig,
} from "../../../web/sdk/src/core.ts";
import { SkyBridgeError } from "../../../web/sdk/src/errors.ts";
import type { CallEvent } from "../../../web/sdk/src/events.ts";
import { errorCode, reason } from "../files/errors.ts";
import { hasLostBytes } from "../files/paths.ts";
import { checkReadable } from "../files/source.ts";
import { standardInput } from "./standard-streams.ts";
import { describeOffer, type TransferView } from "./view.ts";

export interface ContentOptions {
  text?: string;
  name?: string;
  exclude?: string[];
  excludeFrom?: string[];
  gitignore?: boolean;
  links?: LinkPolicy;
  compress: boolean;
  limit?: number;
}

/** Throws for a mistake in the arguments, before anything is connected. */
export function chooseContent(paths: string[], options: ContentOptions): Content {
  const { text, name } = options;
  if (text !== undefined && paths.length > 0) throw usage("Send either files or --text, not both.");
  if (name !== undefined && !paths.includes("-")) {
    throw usage('--name names standard input, so it needs "-" in place of a path.');
  }
  if (text !== undefined) return { text };
  if (paths.length === 0) {
    throw usage('Name the files or folders to send, or "-" for standard input, or use --text.');
  }
  if (!paths.includes("-")) {
    paths.forEach(checkReadable);
    return { paths };
  }
  if (paths.length > 1)
    throw usage("Standard input cannot be sent together with files. Send it by itself.");
  return { name: name ?? "stdin", stream: standardInput() };
}

/** The recipients share the limit on the rate. */
export function senderConfig(options: ContentOptions, recipients: number): SenderConfig {
  return {
    exclude: options.exclude ?? [],
    excludeFiles: (options.excludeFrom ?? []).map(readPatternFile),
    gitignore: options.gitignore ?? false,
    environment: options.gitignore ? gitVariables() : [],
    links: options.links,
    noCompression: !options.compress,
    bytesPerSecond: options.limit && Math.ceil(options.limit / recipients),
  };
}

function gitVariables(): Uint8Array[] {
  const variables = Object.entries({ HOME: process.env.USERPROFILE, ...process.env });
  return variables.flatMap(([name, value]) => {
    if (value === undefined || !/^(HOME$|XDG_CONFIG_HOME$|GIT_CONFIG_)/.test(name)) return [];
    if (hasLostBytes(value, "environ"))
      throw usage(`Git's lists need ${name}, which is not UTF-8.`);
    return Buffer.from(`${name}=${value}`);
  });
}

/** Far more than the core takes, which names its own limit. This only spares the memory. */
const LARGEST_READ = 64 << 20;

function readPatternFile(name: string): PatternFile {
  try {
    const stats = statSync(name);
    if (stats.size > LARGEST_READ) throw new Error("it is too large to be one");
    if (stats.isCharacterDevice()) throw new Error("it is a device");
    return { name, content: readFileSync(name) };
  } catch (thrown) {
    const code = errorCode(thrown) === "ENOENT" ? "fileNotFound" : "storage";
    throw new SkyBridgeError(
      code,
      `Cannot read the list ${inert(name)}: ${inert(reason(thrown))}.`,
    );
  }
}

function usage(message: string): SkyBridgeError {
  return new SkyBridgeError("usage", message);
}

export function reportSending(event: CallEvent, view: TransferView): void {
  const { reporter } = view;
  view.onEvent(event);
  switch (event.type) {
    case "listed":
      if (event.offer.kind === "stream" && process.stdin.isTTY) {
        view.showsBar = false;
        reporter.status("Once the offer is accepted, type what to send and end with Ctrl-D.");
      }
      reporter.status(`Sending ${describeOffer(event.offer)}.`);
      break;
    case "offered":
      reporter.event("offered");
      reporter.status(view.fingerprintLine());
      reporter.status(`Waiting for ${view.peerName} to accept.`);
      break;
    case "accepted":
      reporter.event("accepted");
      break;
    case "done":
      view.finish(event.summary, (what) => `Sent ${what}, verified by ${view.peerName}.`);
      break;
  }
}
