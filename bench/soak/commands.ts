// The shipped commands, each with a deadline on every wait.

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { NATIVE, NODE, Program } from "../lib/program.ts";
import * as wait from "../lib/wait.ts";

/** Longer than the product waits for anything. */
const TIMEOUT_SECONDS = 90;

const { SKYBRIDGE_PEER } = process.env;
const PROGRAMS = { Node: NODE, native: SKYBRIDGE_PEER ? [SKYBRIDGE_PEER] : NATIVE };

export type Runtime = keyof typeof PROGRAMS;

export interface Place {
  /** Where commands run, and where their homes are. */
  dir: string;
  relay?: string;
}

export function until(what: string, isSo: () => unknown, everyMs = 5): Promise<void> {
  return wait.until(what, isSo, { seconds: TIMEOUT_SECONDS, everyMs });
}

const running = new Set<Command>();

export class Command extends Program {
  readonly #home: string;

  constructor({ dir, relay }: Place, runtime: Runtime, homeName: string, args: string[]) {
    const home = join(dir, "homes", homeName);
    const [program = "", ...first] = PROGRAMS[runtime];
    const flags = ["--json", "--home", home, ...(relay ? ["--relay", relay] : [])];
    // The demo desktop's shell must not read the user's own files.
    const env = { ...process.env, HOME: dir, SHELL: "/bin/sh" };
    const child = spawn(program, [...first, ...flags, ...args], { cwd: dir, env });
    super(`${runtime} ${args[0]}`, child, TIMEOUT_SECONDS);
    this.#home = home;
    running.add(this);
    child.on("close", () => running.delete(this));
  }

  rekeys(): number {
    return readFileSync(join(this.#home, "audit.jsonl"), "utf8").split('"rekeyed"').length - 1;
  }
}

/** Asks first, so that a host can end the programs that it started. */
export async function stopAll(): Promise<void> {
  for (const { child } of running) child.kill("SIGTERM");
  for (let polls = 0; polls < 30 && running.size > 0; polls++) await setTimeout(100);
  for (const { child } of running) child.kill("SIGKILL");
}

export async function startRelay(dir: string, port = "0") {
  const command = new Command({ dir }, "Node", "relay", ["relay", "--port", port]);
  const { url } = await command.event("listening");
  return { command, url, port: new URL(url).port };
}
