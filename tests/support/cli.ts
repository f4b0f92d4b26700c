// Runs the shipped command line, or the native program, as a user would.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";

export const ROOT = join(import.meta.dirname, "../..");
export const NODE_CLI = [
  process.env.SKYBRIDGE_TEST_NODE ?? process.execPath,
  join(ROOT, "node/bin/skybridge.js"),
];
export const NATIVE_CLI = [
  process.env.SKYBRIDGE_PEER ??
    ["release", "debug"].map((dir) => join(ROOT, "target", dir, "skybridge-peer")).find(existsSync),
];

export class Cli {
  stdout = Buffer.alloc(0);
  stderr = "";
  status: number | string | undefined;
  child;
  /** The exit status, or the name of the signal that ended it. */
  exited: Promise<number | string>;

  constructor(command: string[], { cwd, env, input }) {
    this.child = spawn(command[0], command.slice(1), { cwd, env });
    this.child.stdout.on("data", (data) => {
      this.stdout = Buffer.concat([this.stdout, data]);
    });
    this.child.stderr.on("data", (data) => {
      this.stderr += data;
    });
    this.child.stdin.on("error", () => {});
    if (input !== null) this.child.stdin.end(input);
    this.exited = new Promise((resolve) => {
      this.child.on("close", (status, signal) => {
        this.status = status ?? signal;
        resolve(this.status);
      });
    });
  }

  /** The JSON events so far, from either stream; all of them, or those of one name. */
  events(name?: string) {
    const streams = [this.stdout.toString(), this.stderr];
    const lines = streams.flatMap((text) => text.split("\n").slice(0, -1));
    const events = lines.filter((line) => line.startsWith('{"')).map((line) => JSON.parse(line));
    return events.filter(({ event }) => event && (name === undefined || event === name));
  }

  /** Waits for an event. Fails with the whole output if the process ends first. */
  async event(name: string, matches = (_event) => true) {
    const find = () => this.events(name).find(matches);
    const isSettled = () => Boolean(find()) || this.status !== undefined;
    await expect.poll(isSettled, { intervals: [10], timeout: 60_000 }).toBe(true);
    expect(find(), `no ${name} event in:\n${this.transcript()}`).toBeDefined();
    return find();
  }

  async expectStatus(status: number, errorCode?: string) {
    expect(await this.exited, this.transcript()).toBe(status);
    if (errorCode) expect(this.events("error")).toMatchObject([{ code: errorCode }]);
  }

  transcript() {
    return `${this.stdout.subarray(-4000)}${this.stderr.slice(-4000)}`;
  }

  kill(signal: NodeJS.Signals = "SIGKILL") {
    this.child.kill(signal);
    return this.exited;
  }
}
