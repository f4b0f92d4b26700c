// Node, Chromium and the native program behind one interface: that of `createAgent`.

import { fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { build } from "vite";
import { ROOT } from "../support/cli.ts";

/** Inside the checkout, so that the bundle for Node finds its packages. */
export const AGENT_DIR = join(ROOT, "target/tmp/provider-agents");

export async function buildAgents() {
  await mkdir(AGENT_DIR, { recursive: true });
  for (const name of ["node-agent", "browser-agent"]) {
    await build({
      configFile: false,
      logLevel: "error",
      build: {
        ssr: join(import.meta.dirname, `${name}.ts`),
        target: "node20",
        outDir: AGENT_DIR,
        emptyOutDir: false,
      },
    });
  }
  await copyFile(join(ROOT, "web/sdk/wasm/core_bg.wasm"), join(AGENT_DIR, "core_bg.wasm"));
  await copyFile(join(ROOT, "node/wasm/node_bg.wasm"), join(AGENT_DIR, "node_bg.wasm"));
  await writeFile(join(AGENT_DIR, "index.html"), "<!doctype html><title>Agent</title>");
}

export function nodeRuntime(execPath: string) {
  const args = [join(ROOT, "node/bin/skybridge.js"), AGENT_DIR];
  const child = fork(join(AGENT_DIR, "node-agent.js"), args, { execPath, execArgv: [] });
  const replies = new EventEmitter();
  child.on("message", (reply) => replies.emit(reply.id, reply));
  let calls = 0;
  return {
    name: execPath,
    async call(method, argument?) {
      const id = String(++calls);
      child.send({ id, method, argument });
      const [{ result, error }] = await once(replies, id);
      if (error) throw new Error(error);
      return result;
    },
    close: () => child.kill(),
  };
}

export function browserRuntime(page: Page) {
  return {
    name: "Chromium",
    call: (method, argument?) =>
      page.evaluate(
        async ([path, method, argument]) => (await import(path)).agent[method](argument),
        ["/browser-agent.js", method, argument],
      ),
  };
}

/** One process for each end of a connection, since the peer starts quickly. */
export function nativeRuntime(run, suites: string[]) {
  const senders = new Map();
  const start = (args, { relay, provider, suite }) => {
    const flags = ["--path", "relay", "--provider", provider, "--suite", suite];
    return run([...args, ...flags], { native: true, relay });
  };
  const methods = {
    providers: () => [
      { name: "liboqs", suites },
      { name: "rustcrypto", suites },
      { name: "classic", suites: ["classic"] },
    ],
    async offer(options) {
      const sender = start(["send", "--text", options.text], options);
      const { code } = await sender.event("code");
      senders.set(code, sender);
      return code;
    },
    async sent(code) {
      await senders.get(code).expectStatus(0);
      return senders.get(code).event("connected");
    },
    async take(options) {
      const receiver = start(["receive", options.code, "--yes"], options);
      await receiver.expectStatus(0);
      return { ...(await receiver.event("connected")), text: (await receiver.event("text")).text };
    },
  };
  return { name: "native", call: async (method, argument?) => methods[method](argument) };
}
