// One transfer that lasts the whole run: a pipe from Node to the native program.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { Command, type Place, until } from "./commands.ts";
import type { Dice } from "./dice.ts";

const CHUNK_BYTES = 32 * 1024;
const CHUNK_EVERY_MS = 100;

export async function startPipe(place: Place, dice: Dice) {
  const sender = new Command(place, "Node", "pipe-sender", ["send", "-"]);
  const args = ["receive", (await sender.event("code")).code, "--yes", "--stdout"];
  const receiver = new Command(place, "native", "pipe-receiver", args);

  const sent = { hash: createHash("sha256"), bytes: 0 };
  const received = { hash: createHash("sha256"), bytes: 0 };
  const count = (tally: typeof sent, chunk: Buffer) => {
    tally.hash.update(chunk);
    tally.bytes += chunk.length;
  };
  receiver.child.stdout.on("data", (chunk: Buffer) => count(received, chunk));
  const feeding = setInterval(() => {
    if (sender.child.stdin.writableNeedDrain) return;
    const chunk = dice.noise(CHUNK_BYTES);
    count(sent, chunk);
    sender.child.stdin.write(chunk);
  }, CHUNK_EVERY_MS).unref();

  return {
    sender,
    receiver,

    /** Waits for bytes that have yet to be written. */
    async flows(): Promise<void> {
      const mark = sent.bytes;
      await until("the pipe to flow", () => {
        sender.assertRunning();
        return received.bytes > mark;
      });
    },

    /** Gives the number of bytes that crossed. */
    async finish(): Promise<number> {
      clearInterval(feeding);
      sender.child.stdin.end();
      await Promise.all([sender.succeeds(), receiver.succeeds()]);
      assert.equal(received.hash.digest("hex"), sent.hash.digest("hex"), "the pipe was altered");
      return received.bytes;
    },
  };
}
