// Reports each step of a build. Once `logTo` is called, the tools' own output goes to a file.

import { AsyncLocalStorage } from "node:async_hooks";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { stripVTControlCharacters } from "node:util";

const QUOTED_LINES = 12;
/** Where a line cannot be redrawn, a step that lasts this long reports once. */
const LONG_STEP_MS = 15_000;
const CARGO_BAR = /^ *Building \[.*\] +(\d+)\/(\d+).*/;

/** @typedef {{ title: string, startedAt: number, progress: string }} Step */

/** @type {AsyncLocalStorage<Step>} */
const current = new AsyncLocalStorage();
/** @type {Set<Step>} */
const running = new Set();
let logFile = "";
let hasLogged = false;

/** @param {string} file */
export function logTo(file) {
  logFile = file;
}

export const isLogging = () => logFile !== "";

const isLive = () => isLogging() && process.stderr.isTTY && process.env.TERM !== "dumb";

/** @param {Step} step */
const secondsOf = ({ startedAt }) => `${Math.round((Date.now() - startedAt) / 1000)} s`;

/** @param {Step} step */
const describe = (step) => `${step.title}… ${step.progress}${secondsOf(step)}`;

function redraw() {
  const line = [...running].map(describe).join("  ");
  if (isLive()) process.stderr.write(`\r\x1b[K${line.slice(0, process.stderr.columns - 1)}`);
}

/**
 * Prints above the line of running steps.
 * @param {string} text
 */
export function say(text) {
  if (isLive()) process.stderr.write("\r\x1b[K");
  console.error(text);
  redraw();
}

/**
 * @template T
 * @param {string} title
 * @param {() => Promise<T>} work
 */
export async function step(title, work) {
  const own = { title, startedAt: Date.now(), progress: "" };
  if (!logFile) say(`${title}…`);
  const timer = isLive()
    ? setInterval(redraw, 250)
    : setTimeout(() => logFile && say(describe(own)), LONG_STEP_MS);
  running.add(own);
  const result = await current.run(own, work).finally(() => {
    clearTimeout(timer);
    running.delete(own);
    redraw();
  });
  if (logFile) say(`${title}: ${secondsOf(own)}`);
  return result;
}

/**
 * Takes a program's output, unless there is no log.
 * @param {string} commandLine
 */
export function recorder(commandLine) {
  if (!logFile) return undefined;
  mkdirSync(dirname(logFile), { recursive: true });
  (hasLogged ? appendFileSync : writeFileSync)(logFile, `$ ${commandLine}\n`);
  hasLogged = true;
  const own = current.getStore();
  /** @type {string[]} */
  let last = [];
  return {
    /** @param {string} raw */
    add(raw) {
      const line = stripVTControlCharacters(raw).trimEnd();
      const bar = CARGO_BAR.exec(line);
      if (bar && own) own.progress = `${bar[1]} of ${bar[2]}, `;
      if (bar || !line) return;
      appendFileSync(logFile, `${line}\n`);
      last = [...last, `  ${line}`].slice(-QUOTED_LINES);
    },
    quote: () => `\n${[...last, `The whole output is in ${logFile}`].join("\n")}`,
  };
}
