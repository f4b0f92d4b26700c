// The library's options as the global flags give them, with its events printed. Ctrl-C cancels.

import type { Purpose } from "../../../web/sdk/src/core.ts";
import type { CallEvent } from "../../../web/sdk/src/events.ts";
import { EXTRAS, type Extras, type Options, perform } from "../../../web/sdk/src/library/call.ts";
import { type Attempt, openConnection } from "../sdk/connection.ts";
import { reportConnectionEvent } from "./connection-events.ts";
import { interruptSignal } from "./exit.ts";
import type { GlobalOptions } from "./options.ts";
import type { Reporter } from "./reporter.ts";

interface Terminal extends Pick<Extras, "sender" | "receiver"> {
  options: GlobalOptions;
  reporter: Reporter;
  /** What the other side runs, such as `receive`. */
  peerCommand?: string;
  /** Hears each event after what concerns the connection has been printed. */
  onEvent?(event: CallEvent): void;
}

export function onTerminal(terminal: Terminal): Options {
  const { options, reporter, peerCommand, sender, receiver } = terminal;
  const { relay, deviceName: name, policy, suite, via, home } = options;
  const { relayIsStored, page, ca, provider, padding, handshakePadding } = options;
  const path = options.path === "auto" ? undefined : options.path;
  const extras: Extras = {
    settings: { relayIsStored, page, ca, provider, padding, handshakePadding },
    sender,
    receiver,
    onEvent(event) {
      reportConnectionEvent(event, reporter, peerCommand);
      terminal.onEvent?.(event);
    },
  };
  const signal = interruptSignal();
  return { relay, name, path, policy, suite, via, home, signal, [EXTRAS]: extras };
}

/** For listening, which the library has no function for. */
export function withConnection<Result>(
  terminal: Terminal & { purposes: Purpose[] },
  work: (attempt: Attempt) => Promise<Result>,
): Promise<Result> {
  return perform(onTerminal(terminal), (call) => openConnection(call, terminal.purposes, work));
}
