// Starts the relay on either runtime, behind one interface.

import { existsSync } from "node:fs";
import { createTestHarness, experimental_readRawConfig } from "wrangler";
import { startRelay } from "../src/node/index.ts";
import { type RawSettings, type SettingName, variableOf } from "../src/settings.ts";

// Otherwise the local runtime asks Cloudflare where this machine is.
process.env.CLOUDFLARE_CF_FETCH_ENABLED = "false";

export interface TestOptions {
  settings?: RawSettings;
  pageDir?: string;
  /** A Worker's further variables. */
  vars?: object;
}

export async function startNodeRelay(options: TestOptions = {}) {
  const lines: string[] = [];
  const relay = await startRelay({ ...options, log: (line) => lines.push(line) });
  return { ...relay, logs: () => lines };
}

const root = `${import.meta.dirname}/..`;

export function deployedConfig() {
  return experimental_readRawConfig({ config: `${root}/wrangler.jsonc` }).rawConfig;
}

/** Runs what is deployed, on workerd, but for its variables: they name a public STUN server. */
export async function startWorkerRelay({ settings = {}, pageDir, ...options }: TestOptions = {}) {
  const rawConfig = deployedConfig();
  const vars = Object.fromEntries(
    Object.entries(settings).map(([name, value]) => [variableOf(name as SettingName), value]),
  );
  const assets =
    pageDir && existsSync(pageDir) ? { ...rawConfig.assets, directory: pageDir } : undefined;
  const harness = createTestHarness({
    root,
    workers: [{ config: { ...rawConfig, assets, vars: { ...options.vars, ...vars } } }],
  });
  const { url } = await harness.listen();
  const worker = () => harness.getWorker();
  /** The name of a room's Durable Object. */
  const objectOf = async (room: string) =>
    room.length === 32 ? room : (await worker().getEnv()).NUMBERS.getByName(room).room();
  return {
    worker,
    objectOf,
    url: url.origin,
    close: () => harness.close(),
    logs: () => harness.getLogs().map((log) => log.message),
    evict: async (room: string) =>
      worker().evictDurableObject("ROOMS", { name: await objectOf(room), webSockets: "hibernate" }),
  };
}

export const RUNTIMES = [
  { name: "Node", start: startNodeRelay },
  { name: "workerd", start: startWorkerRelay },
];
