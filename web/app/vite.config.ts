import { defineConfig, type Plugin } from "vite";
import { HEADERS_FILE, headersFile } from "../../relay/src/page-headers.ts";

const headersForStaticHosts: Plugin = {
  name: "headers-for-static-hosts",
  generateBundle() {
    this.emitFile({ type: "asset", fileName: HEADERS_FILE, source: headersFile() });
  },
};

export default defineConfig({
  root: import.meta.dirname,
  // Relative, so that the page works from any folder of any host.
  base: "./",
  plugins: [headersForStaticHosts],
  worker: {
    format: "es",
    rolldownOptions: {
      output: {
        // A browser fetches a service worker anew, perhaps after a deployment, so its name stays.
        entryFileNames: ({ name }) =>
          name === "download-worker" ? "downloads/worker.js" : "assets/[name]-[hash].js",
      },
    },
  },
  build: {
    outDir: "../../dist/page",
    emptyOutDir: true,
    target: "es2022",
    // The content security policy allows neither data: addresses nor inline scripts.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
  },
});
