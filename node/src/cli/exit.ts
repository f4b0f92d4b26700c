import { closeSync } from "node:fs";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { exitStatus } from "../../../web/sdk/src/core.ts";
import { SkyBridgeError } from "../../../web/sdk/src/errors.ts";
import type { Reporter } from "./reporter.ts";

/** As under nohup: see bin/skybridge.js. */
export const IGNORES_HANGUP = process.listenerCount("SIGHUP") > 0;

export const STOP_SIGNALS = (["SIGINT", "SIGTERM", "SIGHUP"] as const).filter(
  (name) => name !== "SIGHUP" || !IGNORES_HANGUP,
);

const TERMINALS = [0, 1, 2].filter(isatty);

// Node restores a terminal's modes as it exits, but passes over one that is closed.
process.on("exit", () => {
  // After a prompt it does so through a second descriptor too, which suspends a background job.
  const reopened: unknown = TERMINALS.includes(0) && Object(process.stdin)._handle?.fd;
  if (typeof reopened === "number" && reopened > 2) closeSync(reopened);
  // It aborts if the terminal has gone.
  for (const terminal of TERMINALS) if (!isatty(terminal)) closeSync(terminal);
});

// A container's first process gets no signal that it does not handle.
if (process.pid === 1) {
  for (const name of STOP_SIGNALS) {
    process.on(name, () => {
      if (process.listenerCount(name) === 1) process.exit(128 + constants.signals[name]);
    });
  }
}

/** Ends the process once its output has left, whatever sockets and timers remain. */
export async function exit(status: number): Promise<never> {
  const flushed = (stream: NodeJS.WriteStream) => new Promise((done) => stream.write("", done));
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  process.exit(status);
}

export function fail(reporter: Reporter, error: SkyBridgeError): Promise<never> {
  reporter.error(error);
  return exit(statusOf(error));
}

function statusOf({ code }: SkyBridgeError): number {
  try {
    return exitStatus(code);
  } catch {
    // The core holds the table, and this error is that the core could not be loaded.
    return 1;
  }
}

let interruption: AbortController | undefined;

/** Aborts at the first Ctrl-C or termination, so that the peer can be told. A second one kills. */
export function interruptSignal(): AbortSignal {
  if (!interruption) {
    const controller = new AbortController();
    for (const name of STOP_SIGNALS) {
      process.on(name, function cancel() {
        controller.abort(new SkyBridgeError("cancelled", "Cancelled."));
        // Under npm and npx, one Ctrl-C arrives twice: from the terminal, and passed on by npm.
        setTimeout(() => process.off(name, cancel), 250).unref();
      });
    }
    interruption = controller;
  }
  return interruption.signal;
}
