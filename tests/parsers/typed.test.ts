// What the command line reads from its user and from its home folder.

import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { command, finish, loadModule } from "../../node/src/module.ts";
import { system } from "../../node/src/system.ts";
import { fuzz, mutations } from "./mutations.ts";

const terminal = { isTerminal: () => false, columns() {}, write() {}, flush() {}, onSignal() {} };

function inNewHome() {
  loadModule();
  const home = fs.mkdtempSync(join(tmpdir(), "skybridge-typed-"));
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  const run = (...words) => finish(command({ ...system, terminal }, [...words, "--home", home]));
  return { home, run };
}

test("a time is understood, or is refused", async () => {
  const { run } = inNewHome();
  class Refused extends Error {}
  const check = async (text) => {
    const status = await run("audit", "show", `--since=${text}`);
    if (status === 2) throw new Refused();
    expect(status).toBe(0);
  };
  await fuzz(["30m", "2026-03-01", "2026-03-01T14:30:00+01:00"], check, Refused);
}, 60_000);

test("an old claim on the lock is cleared, whatever its name", async () => {
  const { home, run } = inNewHome();
  // The names hold the IDs of other processes, which are not ours to probe.
  using _ = vi.spyOn(process, "kill").mockReturnValue(true);
  using write = vi.spyOn(system.files, "write");
  expect(await run("config", "set", "name", "first")).toBe(0);

  for (const name of mutations([basename(write.mock.calls[0][0])], 100).map(String)) {
    if (/^\.*$|[/\\\0]/.test(name) || Buffer.byteLength(name) > 255) continue;
    fs.writeFileSync(join(home, "lock", name), "");
    fs.utimesSync(join(home, "lock", name), 0, 0);
  }
  expect(await run("config", "set", "name", "second")).toBe(0);
  expect(fs.readdirSync(join(home, "lock"))).toEqual([]);
});
