// What `npm start` does with no arguments: a relay, its page, and a desktop to try it on.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { COMMAND_LINE } from "./parts.mjs";
import { attempt, ScriptError, STOP_SIGNALS } from "./programs.mjs";
import { say } from "./progress.mjs";

/** A browser keeps its pairings by origin, so the port stays the same when it can. */
const USUAL_PORT = 8420;
const SHORT_LIFE_MS = 5000;
const MAX_SHORT_LIVES = 3;

/** @typedef {{ event?: string, url?: string, link?: string, message?: string }} CommandEvent */

/**
 * Runs a command until it ends or is stopped, and gives the error that it reported, if any.
 * @param {string[]} args
 * @param {AbortSignal} stopped
 * @param {(event: CommandEvent) => void} onEvent
 */
async function follow(args, stopped, onEvent) {
  const child = spawn(process.execPath, [COMMAND_LINE, ...args, "--json"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const stop = () => child.kill();
  stopped.addEventListener("abort", stop);
  /** @type {string | undefined} */
  let failure;
  createInterface(child.stdout).on("line", (line) => {
    /** @type {CommandEvent} */
    const event = line.startsWith("{") ? JSON.parse(line) : {};
    if (event.event === "error") failure = event.message;
    onEvent(event);
  });
  await once(child, "close");
  stopped.removeEventListener("abort", stop);
  return failure;
}

/** @returns {Promise<number>} */
function choosePort() {
  return new Promise((done) => {
    const probe = createServer().on("error", () => done(0));
    probe.listen(USUAL_PORT, "127.0.0.1", () => probe.close(() => done(USUAL_PORT)));
  });
}

/**
 * A code serves one viewer, so the desktop is offered anew each time that its host ends.
 * @param {string} relay
 * @param {AbortSignal} stopped
 */
async function offerDesktops(relay, stopped) {
  for (let shortLives = 0; !stopped.aborted; ) {
    const startedAt = Date.now();
    const seen = new Set();
    const failure = await follow(
      ["host", "--demo", "--yes", "--relay", relay],
      stopped,
      (event) => {
        seen.add(event.event);
        if (event.event === "code") console.log(`Demo desktop:  ${event.link}`);
      },
    );
    const wasShort = !seen.has("connected") && Date.now() - startedAt < SHORT_LIFE_MS;
    shortLives = wasShort ? shortLives + 1 : 0;
    if (!stopped.aborted && (!seen.has("code") || shortLives === MAX_SHORT_LIVES)) {
      throw new ScriptError(failure ?? "The demo desktop ended by itself.");
    }
  }
}

/** @param {() => Promise<unknown>} buildDesktop runs while the page already works */
export async function runDemo(buildDesktop) {
  const stopping = new AbortController();
  const stopped = stopping.signal;
  for (const signal of STOP_SIGNALS) process.on(signal, () => stopping.abort());

  /** @param {string} url */
  async function announce(url) {
    console.log(`\nSkyBridge is running. Ctrl-C stops it.\n\nPage:          ${url}`);
    if (process.platform !== "linux") return;
    const offer = () => buildDesktop().then(() => offerDesktops(url, stopped));
    if (!(await attempt(offer))) {
      say("Carrying on without the demo desktop. The page still sends and receives.");
    }
  }

  /** @type {Promise<void> | undefined} */
  let desktops;
  const port = process.env.PORT || String(await choosePort());
  const failure = await follow(
    ["relay", "--host", "127.0.0.1", "--port", port],
    stopped,
    (event) => {
      if (event.event !== "listening" || !event.url) return;
      desktops = announce(event.url);
      // It is awaited below, once the relay has ended.
      desktops.catch(() => stopping.abort());
    },
  );
  const wasAsked = stopped.aborted;
  stopping.abort();
  await desktops;
  if (failure && !wasAsked) throw new ScriptError(failure);
}
