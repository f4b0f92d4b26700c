// A running program: what it prints, its JSON events and its end. Every wait has a deadline.

import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { COMMAND_LINE, peerPath } from "../../scripts/lib/parts.mjs";
import { root } from "../../scripts/lib/programs.mjs";

export const NODE = [process.env.SKYBRIDGE_TEST_NODE ?? process.execPath, COMMAND_LINE];
export const NATIVE = [join(root, peerPath(false))];

const LAST_LINES_SHOWN = 20;

/** Each event has only some of these. */
export interface ProgramEvent {
  event: string;
  /** When it was read, by `performance.now()`. */
  at: number;
  code: string;
  link: string;
  url: string;
  path: string;
  bytes: number;
  total: number;
  transferredBytes: number;
  buildMs: number;
}

export class Program<Child extends ChildProcess = ChildProcessWithoutNullStreams> {
  readonly name: string;
  readonly child: Child;
  readonly #timeoutSeconds: number;
  readonly #lines: string[] = [];
  readonly #events: ProgramEvent[] = [];
  /** Waits are woken rather than polled, so that they take no time from what is being measured. */
  readonly #changes = new EventEmitter();
  #hasEnded = false;

  constructor(name: string, child: Child, timeoutSeconds: number) {
    this.name = name;
    this.child = child;
    this.#timeoutSeconds = timeoutSeconds;
    child.stdin?.on("error", () => {});
    // With `--stdout`, standard output is the payload, and the caller's to read.
    const payload = child.spawnargs.includes("--stdout") ? child.stdout : null;
    for (const output of [child.stdout, child.stderr]) {
      if (output && output !== payload) createInterface(output).on("line", this.#hear);
    }
    child.on("close", () => {
      this.#hasEnded = true;
      this.#changes.emit("change");
    });
  }

  events(...names: string[]): ProgramEvent[] {
    return this.#events.filter(({ event }) => names.includes(event));
  }

  /** The first such event, which may have come already. */
  event(name: string, matches = (_: ProgramEvent) => true): Promise<ProgramEvent> {
    return this.#waitFor(`${name} event`, () => this.events(name).find(matches));
  }

  /** The first match in the whole lines that it has printed. */
  prints(pattern: RegExp): Promise<string> {
    return this.#waitFor(`${pattern}`, () => pattern.exec(this.#lines.join(""))?.[0]);
  }

  async link(): Promise<string> {
    return (await this.event("code")).link;
  }

  /** The path that its data takes now. */
  path(): string | undefined {
    return this.events("connected", "path").at(-1)?.path;
  }

  assertRunning(): void {
    if (this.#hasEnded) this.#fail("has ended");
  }

  async succeeds(): Promise<void> {
    await this.#waitFor("end", () => this.#hasEnded);
    const { exitCode, signalCode } = this.child;
    if (exitCode !== 0) this.#fail(`ended with ${exitCode ?? signalCode}`);
  }

  async kill(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.child.kill(signal);
    await this.#waitFor(`end after ${signal}`, () => this.#hasEnded);
  }

  readonly #hear = (line: string): void => {
    this.#lines.push(`${line}\n`);
    if (line.startsWith('{"')) this.#events.push({ ...JSON.parse(line), at: performance.now() });
    this.#changes.emit("change");
  };

  async #waitFor<Found>(what: string, find: () => Found | undefined | false): Promise<Found> {
    const signal = AbortSignal.timeout(this.#timeoutSeconds * 1000);
    for (;;) {
      const found = find();
      if (found) return found;
      if (this.#hasEnded) this.#fail(`ended with no ${what}`);
      if (signal.aborted) this.#fail(`gave no ${what} in ${this.#timeoutSeconds} s`);
      await once(this.#changes, "change", { signal }).catch(() => {});
    }
  }

  #fail(what: string): never {
    throw new Error(`${this.name} ${what}:\n${this.#lines.slice(-LAST_LINES_SHOWN).join("")}`);
  }
}
