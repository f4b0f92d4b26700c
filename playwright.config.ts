import { defineConfig } from "@playwright/test";
import { findChromium } from "./scripts/lib/programs.mjs";

export default defineConfig({
  testDir: "tests",
  testMatch: "**/*.spec.ts",
  projects: [
    { name: "main", testIgnore: ["arm64.spec.ts", "last-release.spec.ts"] },
    // Both command lines pass the same tests.
    {
      name: "native",
      testMatch: ["connection.spec.ts", "network-*.spec.ts", "transfer-*.spec.ts"],
    },
    // `npm run arm64` sets this, once it has built the program.
    ...(process.env.SKYBRIDGE_ARM64 ? [{ name: "arm64", testMatch: "arm64.spec.ts" }] : []),
    ...(process.env.SKYBRIDGE_RELEASE
      ? [{ name: "release", testMatch: "last-release.spec.ts" }]
      : []),
  ],
  timeout: 180_000,
  expect: { timeout: 30_000 },
  workers: 2,
  // A test that passes only the second time is listed as flaky.
  retries: process.env.CI ? 1 : 0,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: findChromium(),
      args: ["--disable-quic"],
    },
  },
});
