// Node's side of `Terminal`, in crates/core/command/src/terminal.rs, which explains each method.

import { closeSync } from "node:fs";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { writeOutput } from "./files/disk.ts";
import { load } from "./platform/load.ts";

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

/** By descriptor: the latest write, which ends last, and the first error since a flush. */
const writes = new Map<number, Promise<unknown>>();
const errors = new Map<number, unknown>();

export const terminal = {
  isTerminal: (fd: number) => TERMINALS.includes(fd),

  columns: (fd: number) =>
    (TERMINALS.includes(fd) && (fd === 1 ? process.stdout : process.stderr).columns) || undefined,

  write(fd: number, text: string): void {
    const keep = (thrown: unknown) => errors.set(fd, errors.get(fd) ?? thrown);
    writes.set(fd, writeOutput(fd, Buffer.from(text)).catch(keep));
  },

  async flush(fd: number): Promise<void> {
    await writes.get(fd);
    const error = errors.get(fd);
    if (errors.delete(fd)) throw error;
  },

  /** Reads until it has delivered once, or is closed. */
  read(deliver: (bytes: Uint8Array) => void) {
    const { stdin } = process;
    // nohup leaves an input that cannot be read.
    if (stdin.listenerCount("error") === 0) stdin.on("error", () => {});
    const close = () => stdin.off("data", take).off("end", end).off("error", end).pause();
    const end = () => take(new Uint8Array());
    function take(bytes: Uint8Array): void {
      close();
      deliver(bytes);
    }
    if (stdin.readable) stdin.on("data", take).on("end", end).on("error", end).resume();
    else end();
    return { close };
  },

  setRaw: (isRaw: boolean) => void process.stdin.setRawMode(isRaw),

  onSignal(notify: () => void): void {
    for (const name of STOP_SIGNALS) process.on(name, () => notify());
  },

  pipeTo: ([program = "", ...args]: string[], text: string) =>
    new Promise<boolean>((resolve) => {
      const child = load("node:child_process").spawn(program, args, {
        stdio: ["pipe", "ignore", "ignore"],
      });
      child.on("error", () => resolve(false)).on("exit", (status) => resolve(status === 0));
      child.stdin.on("error", () => {}).end(text);
    }),
};
