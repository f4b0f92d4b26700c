import { defineConfig } from "vite";

export default defineConfig({
  root: import.meta.dirname,
  build: {
    ssr: true,
    target: "node20",
    outDir: "../dist",
    // The page lives there too.
    emptyOutDir: false,
    rolldownOptions: {
      input: { main: "src/main.ts", "webrtc-process": "src/platform/webrtc-process.ts" },
      // One flat folder, so that every chunk finds the module and the page beside itself.
      output: { entryFileNames: "[name].js", chunkFileNames: "[name]-[hash].js" },
    },
  },
});
