import { createCipheriv, createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { test as base } from "@playwright/test";
import { startRelay } from "../../relay/src/node/index.ts";
import { startWorkerRelay } from "../../relay/test/runtimes.ts";
import { Cli, NATIVE_CLI, NODE_CLI, ROOT } from "./cli.ts";

export { expect } from "@playwright/test";

export const PAGE_DIR = join(ROOT, "dist/page");
/** WebRTC uses every interface that it finds, so it is tried only in a namespace of our own. */
export const IS_ISOLATED = process.env.SKYBRIDGE_ISOLATED === "1";

interface RunOptions {
  /** Runs `skybridge-peer` in place of `skybridge`, as the "native" project does unless told. */
  native?: boolean;
  /** The workerd relay unless given; `null` for none. */
  relay?: string | null;
  /** A folder inside the test's own; a fresh one unless given. */
  home?: string;
  json?: boolean;
  env?: Record<string, string>;
  /** Standard input, which is then closed; `null` leaves it open. */
  input?: string | Buffer | null;
  /** Runs the command through another, such as one that gives it a terminal. */
  wrap?: (command: string[]) => string[];
}

export const test = base.extend<
  { dir: string; nodeRelay: string; run: (args: string[], options?: RunOptions) => Cli },
  { relay: string }
>({
  /** The address of the relay on real workerd, which also serves the page. */
  relay: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const relay = await startWorkerRelay({ pageDir: PAGE_DIR });
      await use(relay.url);
      await relay.close();
    },
    { scope: "worker" },
  ],

  // biome-ignore lint/correctness/noEmptyPattern: as above
  nodeRelay: async ({}, use) => {
    const relay = await startRelay({ pageDir: PAGE_DIR });
    await use(relay.url);
    await relay.close();
  },

  /** An empty folder, in which commands run. */
  // biome-ignore lint/correctness/noEmptyPattern: as above
  dir: async ({}, use) => {
    const dir = await mkdtemp(join(tmpdir(), "skybridge-test-"));
    await use(dir);
    await rm(dir, { recursive: true, force: true });
  },

  run: async ({ dir, relay }, use, { project }) => {
    const started: Cli[] = [];
    await use((args, options = {}) => {
      const { json = true, home = `.home-${started.length}`, input } = options;
      const native = options.native ?? project.name === "native";
      const address = options.relay === undefined ? relay : options.relay;
      test.skip(
        address === null && !IS_ISOLATED,
        "mDNS is tested only inside scripts/isolated.mjs",
      );
      const inherited = Object.entries(process.env).filter(([name]) => !isOurSetting(name));
      const env = {
        ...Object.fromEntries(inherited),
        SKYBRIDGE_HOME: join(dir, home),
        ...(address && { SKYBRIDGE_RELAY: address }),
        ...options.env,
      };
      const path = IS_ISOLATED || args.includes("--path") ? [] : ["--path", "relay"];
      const flags = [...(json ? ["--json"] : []), ...path];
      const command = [...(native ? NATIVE_CLI : NODE_CLI), ...flags, ...args];
      started.push(new Cli(options.wrap?.(command) ?? command, { cwd: dir, env, input }));
      return started.at(-1);
    });
    await Promise.all(started.map(stop));
  },
});

function isOurSetting(name: string) {
  return /^(SKYBRIDGE_(RELAY|CODE|PAGE|CA|NAME|POLICY|VIA)|FORCE_COLOR|(HTTPS?|ALL|NO)_PROXY)$/i.test(
    name,
  );
}

/** Asks first, so that a command can end the programs that it started. */
async function stop(cli: Cli) {
  const force = setTimeout(() => cli.kill(), 3000);
  await cli.kill("SIGTERM");
  clearTimeout(force);
}

export function needsWebRtc() {
  test.skip(!IS_ISOLATED, "WebRTC is tested only inside scripts/isolated.mjs");
}

/** Writes bytes that depend only on `seed` and do not compress, and returns their SHA-256. */
export async function writeNoise(path: string, size: number, seed = 0) {
  const key = createHash("sha256").update(String(seed)).digest();
  const bytes = createCipheriv("aes-256-ctr", key, Buffer.alloc(16)).update(Buffer.alloc(size));
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, bytes);
  return createHash("sha256").update(bytes).digest("hex");
}

export async function hashFile(path: string) {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}
