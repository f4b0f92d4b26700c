// Times one transfer between two real commands.

import { type ChildProcess, spawn } from "node:child_process";
import { peakMemory } from "../lib/memory.ts";
import { NODE, Program } from "../lib/program.ts";
import { inScratch } from "./data.ts";

const TIMEOUT_SECONDS = 1800;

export type Command = Program<ChildProcess>;

/** What `--stdout` writes is dropped. */
export function start([program = "", ...args]: string[]): Command {
  const stdout = args.includes("--stdout") ? "ignore" : "pipe";
  const child = spawn(program, [...args, "--json"], { stdio: ["pipe", stdout, "pipe"] });
  return new Program(args.join(" "), child, TIMEOUT_SECONDS);
}

/** Lends `work` a scratch folder, and the address of a relay in a process of its own. */
export function withRelay<T>(work: (dir: string, relay: string) => Promise<T>): Promise<T> {
  return inScratch(async (dir) => {
    const server = start([...NODE, "relay", "--port", "0"]);
    try {
      return await work(dir, (await server.event("listening")).url);
    } finally {
      await server.kill();
    }
  });
}

export interface Outcome {
  /** From the receiver's `connected` event to its `done`. */
  seconds: number;
  /** Of the hungrier side. */
  mebibytes: number;
}

export async function transfer(
  sender: Command,
  startReceiver: (link: string) => Command,
): Promise<Outcome> {
  const receiver = startReceiver(await sender.link());
  const peaks = Promise.all([peakMemory(sender.child), peakMemory(receiver.child)]);
  try {
    await Promise.all([sender.succeeds(), receiver.succeeds()]);
    const [connected, done] = [await receiver.event("connected"), await receiver.event("done")];
    return { seconds: (done.at - connected.at) / 1000, mebibytes: Math.max(...(await peaks)) };
  } finally {
    await Promise.all([sender.kill(), receiver.kill()]);
  }
}
