// Keeps a question, and what has been typed of its answer, below whatever else is printed.

import { clearScreenDown, cursorTo, moveCursor } from "node:readline";
import type { Interface } from "node:readline/promises";

let open: Interface | undefined;

export function setOpenQuestion(terminal: Interface | undefined): void {
  open = terminal;
}

/** `lines` ends with a line end. */
export function writeLines(stream: NodeJS.WriteStream, lines: string): void {
  const { stderr } = process;
  if (!open || !(stream.isTTY || stream === stderr)) return void stream.write(lines);
  if (open.terminal && process.env.TERM !== "dumb") {
    const { rows } = open.getCursorPos();
    moveCursor(stderr, 0, -rows);
    cursorTo(stderr, 0);
    clearScreenDown(stderr);
    stream.write(lines);
    // Readline climbs as many rows before it draws.
    stderr.write("\n".repeat(rows));
  } else {
    stderr.write("\n");
    stream.write(lines);
  }
  open.prompt(true);
}
