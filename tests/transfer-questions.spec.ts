import { join } from "node:path";
import { expect, test } from "./support/fixtures.ts";
import { runInTerminal } from "./support/transfer.ts";
import { makeTree, readTree } from "./support/tree.ts";

test("a question shows the fingerprint, and is asked again below a message", async ({
  run,
  dir,
}) => {
  makeTree(dir, { a: "a" });
  const sender = run(["send", "a"]);
  const { code } = await sender.event("code");
  const { cli, see, answer, screen } = runInTerminal(run, ["receive", code, "--out", "out"]);
  await see(`Fingerprint: ${(await sender.event("connected")).fingerprint}.`);
  await answer("Accept? (y/n) ", "ye");
  await see("ye");

  // The receiver then reports another path, or that the sender is silent.
  sender.child.kill("SIGSTOP");
  await expect.poll(() => screen(), { timeout: 20_000 }).toMatch(/ye.*\(y\/n\)/s);
  sender.child.kill("SIGCONT");
  cli.child.stdin.write("s\r");
  await cli.expectStatus(0);
  expect(readTree(join(dir, "out"))).toEqual({ a: "a" });
  expect(screen()).not.toMatch(/\(y\/n\) (ye)?[A-Z]/);
});
