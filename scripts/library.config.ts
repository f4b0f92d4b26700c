// Builds the library into `dist`, beside the modules and the page. `--mode` names the bundle.
//
// Each is a server build, in which Vite leaves `new URL("./file", import.meta.url)` alone: that is
// the form in which a consumer's own bundler finds the Worker and the modules.

import { basename, join } from "node:path";
import { defineConfig, type Plugin } from "vite";

const BUNDLES: Record<string, Record<string, string>> = {
  node: { node: "node/src/sdk/index.ts", webrtc: "node/src/platform/webrtc-process.ts" },
  window: { browser: "web/sdk/browser.ts", desktop: "web/sdk/desktop.ts" },
  worker: { worker: "web/sdk/src/browser/worker/main.ts" },
};
const WORKER_SOURCE = 'new URL("./worker/main.ts"';

const filesBeside: Plugin = {
  name: "files-beside",
  enforce: "pre",
  load(id) {
    if (!id.endsWith(".wasm?url")) return null;
    return `export default new URL("./${basename(id, "?url")}", import.meta.url).href;`;
  },
  transform: (code) =>
    code.includes(WORKER_SOURCE) ? code.replace(WORKER_SOURCE, 'new URL("./sdk-worker.mjs"') : null,
};

export default defineConfig(({ mode }) => {
  const root = join(import.meta.dirname, "..");
  const entries = Object.entries(BUNDLES[mode] ?? {});
  const isNode = mode === "node";
  return {
    root,
    publicDir: false,
    plugins: [filesBeside],
    ssr: isNode ? {} : { target: "webworker", noExternal: true },
    build: {
      ssr: true,
      target: isNode ? "node20" : "es2022",
      outDir: "dist",
      emptyOutDir: false,
      rolldownOptions: {
        input: Object.fromEntries(entries.map(([name, path]) => [name, join(root, path)])),
        // Or what its chunks share would be exported beside the API.
        preserveEntrySignatures: "strict",
        output: {
          entryFileNames: "sdk-[name].mjs",
          chunkFileNames: `sdk-${mode}-[name]-[hash].mjs`,
          // Some bundlers make a classic script of a Worker, which cannot import.
          ...(mode === "worker" && { codeSplitting: false }),
        },
      },
    },
  };
});
