// Questions for the user. Without a terminal, answers may be piped in, but are not waited for.

import { createInterface } from "node:readline/promises";
import { setTimeout } from "node:timers/promises";
import { completeWord, parseInvitation } from "../../../web/sdk/src/core.ts";
import { SkyBridgeError, toSkyBridgeError } from "../../../web/sdk/src/errors.ts";
import { setOpenQuestion } from "./open-question.ts";
import type { Reporter } from "./reporter.ts";

const PIPED_ANSWER_WAIT_MS = 3000;
const MOST_COMPLETIONS = 60;

interface Question {
  /** Withdraws the question. */
  signal?: AbortSignal;
  completer?: (line: string) => [completions: string[], completed: string];
  /** Typed in already. */
  draft?: string;
}

/** `undefined` if there is no one to answer. */
export function ask(text: string, question: Question = {}): Promise<string | undefined> {
  return process.stdin.isTTY ? askTerminal(text, question) : nextPipedLine();
}

async function askTerminal(text: string, { signal, completer, draft }: Question): Promise<string> {
  // Only the last line is drawn again after a message, as all of them may not fit on the screen.
  const lastLine = text.lastIndexOf("\n") + 1;
  process.stderr.write(text.slice(0, lastLine));
  const terminal = createInterface({ input: process.stdin, output: process.stderr, completer });
  setOpenQuestion(terminal);
  try {
    return await new Promise((resolve, reject) => {
      // Ctrl-C and Ctrl-D both close it.
      terminal.once("close", () => reject(new SkyBridgeError("cancelled", "Cancelled.")));
      terminal.question(text.slice(lastLine), { signal }).then(resolve, reject);
      if (draft && terminal.terminal) terminal.write(draft);
    });
  } catch (thrown) {
    if (!signal?.aborted) process.stderr.write("\n");
    throw thrown;
  } finally {
    setOpenQuestion(undefined);
    terminal.close();
  }
}

let pipedLines: AsyncIterator<string, undefined> | undefined;

async function nextPipedLine(): Promise<string | undefined> {
  pipedLines ??= createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  // nohup leaves an input that cannot be read.
  const line = pipedLines.next().catch(() => undefined);
  return (await Promise.race([line, setTimeout(PIPED_ANSWER_WAIT_MS)]))?.value;
}

/** Asks until the answer begins one of `choices`, so that a stray Enter decides nothing. */
export async function choose<Choice extends string>(
  text: string,
  choices: readonly Choice[],
  signal?: AbortSignal,
): Promise<Choice | undefined> {
  for (;;) {
    const answer = (await ask(text, { signal }))?.trim().toLowerCase();
    const choice = answer ? choices.find((choice) => choice.startsWith(answer)) : undefined;
    if (choice || !process.stdin.isTTY) return choice;
  }
}

/** The code from `SKYBRIDGE_CODE`, or else from a prompt. Neither shows in a process list. */
export async function readCode(reporter: Reporter, canAsk = true): Promise<string> {
  if (process.env.SKYBRIDGE_CODE) return process.env.SKYBRIDGE_CODE;
  let draft = "";
  for (;;) {
    const question = { completer: completeCode, draft };
    const code = canAsk ? await ask("Code or link (Tab completes a word): ", question) : undefined;
    if (code === undefined) {
      const message = "No code was given. Put it on the command line, or set SKYBRIDGE_CODE.";
      throw new SkyBridgeError("usage", message);
    }
    try {
      parseInvitation(code);
      return code;
    } catch (thrown) {
      if (!process.stdin.isTTY || reporter.json) throw thrown;
      if (code.trim()) reporter.status(toSkyBridgeError(thrown).message);
      draft = code;
    }
  }
}

/** A whole word gains its hyphen, unless it is the last of the three. */
function completeCode(line: string): [completions: string[], completed: string] {
  const [, earlier, begun] = /\d[- ]((?:[a-z]+[- ]){0,2})([a-z]+)$/i.exec(line) ?? [];
  if (earlier === undefined || begun === undefined) return [[], line];
  const words = completeWord(begun.toLowerCase());
  const hyphen = earlier.split(/[- ]/).length < 3 && words.length === 1 ? "-" : "";
  const completions = words.map((word) => begun + word.slice(begun.length) + hyphen);
  return [words.length > MOST_COMPLETIONS ? [] : completions, begun];
}
