// Waits for the calls of every paired device, following the list as it changes.

import type { Connection } from "../connection.ts";
import { maxCallsAtOnce, type PairedDevice } from "../core.ts";
import { SkyBridgeError, toSkyBridgeError } from "../errors.ts";
import type { Devices, Pairing } from "./devices.ts";
import type { Call } from "./meetings.ts";

export interface ListenOptions {
  relay: string;
  signal: AbortSignal;
  /** Lends `work` a new connection with the purpose that calls are to have. */
  withConnection(work: (connection: Connection) => Promise<void>): Promise<void>;
  /** Takes one call, by `answerCall`. It must not reject. */
  onCall(call: Call): Promise<void>;
  /** Every one of these devices can now call. It is told again after a change or an outage. */
  onListening(devices: PairedDevice[]): void;
  /** Some device cannot call just now. Listening goes on, unless this throws. */
  onTrouble(error: SkyBridgeError): void;
}

interface Post {
  device: PairedDevice;
  connection?: Connection;
  isListening: boolean;
  calls: number;
}

/** Resolves once `signal` has aborted and every call has ended. */
export async function listen(devices: Devices, options: ListenOptions): Promise<void> {
  /** By `keyOf`. */
  const posts = new Map<string, Post>();
  const tasks = new Set<Promise<void>>();
  const failed = new AbortController();
  const ended = () => options.signal.aborted || failed.signal.aborted;
  let lastTold: string | undefined;
  let knownProblems = new Set<string>();

  function run(task: Promise<void>): void {
    const tracked = task
      .catch((thrown) => failed.abort(thrown))
      .then(() => void tasks.delete(tracked));
    tasks.add(tracked);
  }

  function tell(event: string, report: () => void): void {
    if (event === lastTold || ended()) return;
    lastTold = event;
    try {
      report();
    } catch (thrown) {
      failed.abort(thrown);
    }
  }

  function tellIfListening(): void {
    const all = [...posts.values()];
    if (!all.every((post) => post.isListening)) return;
    tell([...posts.keys()].join(), () => options.onListening(all.map((post) => post.device)));
  }

  async function takeCall(post: Post, ticket: string): Promise<void> {
    if (post.calls >= maxCallsAtOnce()) return;
    post.calls += 1;
    await options.onCall({ device: post.device, relay: options.relay, ticket });
    post.calls -= 1;
  }

  async function keepPost(post: Post, { record }: Pairing, connection: Connection): Promise<void> {
    connection.actAs(await devices.own(), (output) => {
      if (output.type === "call") return run(takeCall(post, output.ticket));
      post.isListening = output.type === "listening";
      if (output.type !== "unreachable") return tellIfListening();
      tell("unreachable", () => options.onTrouble(toSkyBridgeError(output.failure)));
    });
    post.connection = connection;
    if (posts.get(keyOf(post.device)) !== post || ended()) leave(post);
    connection.meet({ type: "listen", relay: options.relay, record });
    await connection.closed.catch((thrown) => {
      if (toSkyBridgeError(thrown).code !== "cancelled") throw thrown;
    });
  }

  function follow(pairings: Pairing[]): void {
    if (ended()) return;
    for (const [key, post] of posts) {
      if (pairings.some(({ device }) => keyOf(device) === key)) continue;
      posts.delete(key);
      leave(post);
    }
    for (const pairing of pairings) {
      const { device } = pairing;
      const known = posts.get(keyOf(device));
      const post = Object.assign(known ?? { isListening: false, calls: 0 }, { device });
      posts.set(keyOf(device), post);
      if (!known) run(options.withConnection((it) => keepPost(post, pairing, it)));
    }
    tellIfListening();
  }

  async function reread(): Promise<void> {
    const { pairings, problems } = await devices.list().catch((thrown) => {
      return { pairings: [], problems: [toSkyBridgeError(thrown)] };
    });
    const fresh = problems.filter(({ message }) => !knownProblems.has(message));
    knownProblems = new Set(problems.map(({ message }) => message));
    for (const problem of fresh) options.onTrouble(problem);
    follow(pairings);
  }

  const stopWatching = devices.storage.watch(() => run(reread()));
  run(reread());
  await new Promise((resolve) => {
    for (const signal of [options.signal, failed.signal]) {
      if (signal.aborted) resolve(undefined);
      signal.addEventListener("abort", resolve, { once: true });
    }
  });
  stopWatching();
  posts.forEach(leave);
  while (tasks.size > 0) await Promise.all(tasks);
  if (failed.signal.aborted) throw toSkyBridgeError(failed.signal.reason);
}

/** Differs once the device has other pairings, and so other bells. */
function keyOf({ fingerprint, nextFingerprint = "" }: PairedDevice): string {
  return fingerprint + nextFingerprint;
}

function leave({ connection }: Post): void {
  connection?.abort(new SkyBridgeError("cancelled", "No longer listening."));
}
