// Node, Chromium and native programs behind one way of timing, so that all can be interleaved.

import { spawn } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { setFlagsFromString } from "node:v8";
import { root } from "../../scripts/lib/programs.mjs";
import { launchChromium } from "../lib/chromium.ts";
import { interleave, type Samples } from "../lib/measure.ts";
import type { Options } from "../lib/suite.ts";
import { installLibraries, MODULES, nativeLab } from "./builds.ts";
import { createTimer, type Job } from "./timer.mjs";

export interface Runtime extends AsyncDisposable {
  /** The milliseconds that `count` operations take. */
  time(job: Job, count: number): Promise<number>;
}

/** Or a busy machine would time V8's first, unoptimised code while the better waits for a core. */
const OPTIMISE_AT_ONCE = "--wasm-sync-tier-up";

export async function startNode(): Promise<Runtime> {
  setFlagsFromString(OPTIMISE_AT_ONCE);
  const modules = pathToFileURL(MODULES).href;
  const packages = pathToFileURL(await installLibraries()).href;
  const read = async (address: string) => new Uint8Array(await readFile(new URL(address)));
  return { time: createTimer({ modules, packages }, read), async [Symbol.asyncDispose]() {} };
}

const PAGE = `<script type="importmap">{ "imports": { "@noble/": "/packages/@noble/" } }</script>`;
// Chromium gives a precise clock only to a page that is isolated.
const ISOLATED = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};

export async function startChromium(): Promise<Runtime> {
  const folders: Record<string, string> = {
    modules: MODULES,
    packages: await installLibraries(),
    bench: join(root, "bench/crypto"),
  };
  const browser = await launchChromium([`--js-flags=${OPTIMISE_AT_ONCE}`]);
  const page = await browser.newPage();
  await page.route("**", (route) => {
    const [, name = "", ...rest] = new URL(route.request().url()).pathname.split("/");
    const folder = folders[name];
    if (folder) return route.fulfill({ path: join(folder, ...rest) });
    return route.fulfill({ body: PAGE, contentType: "text/html", headers: ISOLATED });
  });
  await page.goto("http://localhost/");
  const timer = await page.evaluateHandle(async (script) => {
    const module: { createTimer: typeof createTimer } = await import(script);
    const read = async (address: string) => (await fetch(address)).arrayBuffer();
    return module.createTimer({ modules: "/modules", packages: "/packages" }, read);
  }, "/bench/timer.mjs");
  return {
    time: (job, count) => timer.evaluate((time, args) => time(...args), [job, count] as const),
    [Symbol.asyncDispose]: () => browser.close(),
  };
}

export interface Native extends Runtime {
  /** Sends a line to `crates/testing/lab/src/console.rs`, and gives its answer. */
  ask(...fields: (string | number)[]): Promise<string>;
}

export function startNative(options: Options): Native {
  const child = spawn(nativeLab(options), { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask: Native["ask"] = async (...fields) => {
    child.stdin.write(`${fields.join(",")}\n`);
    const answer = await lines.next();
    if (answer.done) throw new Error(`The native program ended at: ${fields.join(" ")}`);
    return answer.value;
  };
  return {
    ask,
    time: async (job, count) => Number(await ask("time", job.subject, job.operation, count)),
    async [Symbol.asyncDispose]() {
      child.stdin.end();
    },
  };
}

export interface Contender {
  runtime: Runtime;
  subject: string;
  /** As in a `Job`. By default, `crates/testing/lab` with the rivals' code. */
  source?: string;
}

/** Long enough for the clock, and short enough that most batches escape being descheduled. */
const BATCH_MS = 3;
/** V8 compiles WASM twice, and optimises only what has run for a while. */
const WARM_UP_BATCHES = 20;
const CLOCK_STEP_MS = 0.005;

/** Microseconds for one operation, from interleaved batches of at least `leastBatch`. */
export async function compare(
  contenders: Record<string, Contender>,
  operation: string,
  { rounds, leastBatch = 1 }: { rounds: number; leastBatch?: number },
): Promise<Samples> {
  const batches: Record<string, () => Promise<number>> = {};
  for (const [name, { runtime, subject, source = "rivals" }] of Object.entries(contenders)) {
    const time = (count: number) => runtime.time({ source, subject, operation }, count);
    let count = 1;
    for (let batch = 0; batch < WARM_UP_BATCHES; batch++) {
      const each = Math.max(await time(count), CLOCK_STEP_MS) / count;
      count = Math.ceil(BATCH_MS / each);
    }
    count = Math.max(count, leastBatch);
    batches[name] = async () => ((await time(count)) * 1000) / count;
  }
  return interleave(batches, { rounds, warmUp: 2 });
}
