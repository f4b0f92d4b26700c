// Suites and padding, between real processes. crates/core/command/tests has the policies.

import { join } from "node:path";
import { expect, hashFile, test, writeNoise } from "./support/fixtures.ts";

const SUITES = [
  { suite: "xwing-fs", postQuantum: true, forwardSecret: true },
  { suite: "xwing", postQuantum: true, forwardSecret: false },
  { suite: "mlkem768", postQuantum: true, forwardSecret: false },
  { suite: "classic", postQuantum: false, forwardSecret: true },
];
const PADDINGS = [
  ["--handshake-padding", "sbp1"],
  ["--handshake-padding", "sbp2", "--padding", "64k"],
];

test("every Compass suite and padding carries a transfer by code", async ({ run, dir }) => {
  const hash = await writeNoise(join(dir, "file"), 100_000);
  for (const [index, properties] of SUITES.entries()) {
    const flags = ["--suite", properties.suite, ...PADDINGS[index % 2]];
    const sender = run(["send", "file", ...flags], { native: index < 2 });
    const { code } = await sender.event("code");
    const receiver = run(["receive", code, "--yes", "--out", `out-${index}`, ...flags]);
    await Promise.all([sender.expectStatus(0), receiver.expectStatus(0)]);
    expect(await sender.event("connected")).toMatchObject(properties);
    expect(await hashFile(join(dir, `out-${index}`, "file"))).toBe(hash);
  }
});
