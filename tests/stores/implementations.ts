// The four stores behind one interface. Each opens any number of stores on one place, and each of
// those has its `traits`, answers a `StoreRequest` to `ask`, and can be abandoned.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { build } from "vite";
import { FolderStore } from "../../node/src/files/folder-store.ts";
import { loadModule } from "../../node/src/module.ts";
import { carryOut } from "../../web/sdk/src/transfer/receive.ts";
import { ROOT } from "../support/cli.ts";

export async function nodeFolder({ dir }) {
  loadModule();
  return async () => {
    const store = new FolderStore(dir);
    const ask = (request) => carryOut(request, store);
    return { traits: store.traits, ask, abandon: () => store.abandon() };
  };
}

export function nativeFolder({ dir }) {
  return async () => {
    const child = spawn(join(ROOT, "target/debug/examples/store"), [dir]);
    const exited = once(child, "close");
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    async function next() {
      const { Ok, Err } = JSON.parse((await lines.next()).value);
      if (Err) throw new Error(Err.message);
      return Ok;
    }
    return {
      traits: await next(),
      ask(request) {
        child.stdin.write(`${JSON.stringify({ ...request, data: [...(request.data ?? [])] })}\n`);
        return next();
      },
      async abandon() {
        child.stdin.end();
        await exited;
      },
    };
  };
}

let agent: Promise<string> | undefined;

async function bundleAgent() {
  const { output } = await build({
    configFile: false,
    logLevel: "error",
    build: {
      ssr: join(import.meta.dirname, "browser-agent.ts"),
      write: false,
      rolldownOptions: { external: /archive\.ts$/ },
    },
  });
  return output[0].code;
}

function inBrowser(isPicked: boolean) {
  return async ({ context }) => {
    agent ??= bundleAgent();
    const files = {
      "/": { contentType: "text/html", body: "" },
      "/agent.js": { contentType: "text/javascript", body: await agent },
      "/core_bg.wasm": {
        contentType: "application/wasm",
        body: await readFile(join(ROOT, "web/sdk/wasm/core_bg.wasm")),
      },
    };
    await context.route("**", (route) =>
      route.fulfill(files[new URL(route.request().url()).pathname]),
    );
    const page = await context.newPage();
    await page.goto("http://localhost/");
    const started = page.waitForEvent("worker");
    await page.evaluate(() => {
      window.worker = new Worker("/agent.js", { type: "module" });
    });
    const worker = await started;
    const call = (method, argument) =>
      worker.evaluate(
        async ([method, argument]) => {
          while (!self.agent) await new Promise((resolve) => setTimeout(resolve, 5));
          return self.agent[method](argument);
        },
        [method, argument],
      );
    return async () => {
      const { id, traits } = await call("open", isPicked);
      const ask = (request) => call("ask", { id, request });
      return { traits, ask, abandon: () => call("abandon", id) };
    };
  };
}

export const pickedFolder = inBrowser(true);
export const privateStorage = inBrowser(false);
