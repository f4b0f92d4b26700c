import { statSync } from "node:fs";
import { join } from "node:path";
import { bareSocket, type Direction } from "../browser/bare.ts";
import { offer, press, type Tab, visit, withTab } from "../browser/tab.ts";
import { interleave, pick, type Samples } from "../lib/measure.ts";
import { NATIVE, NODE } from "../lib/program.ts";
import type { Suite } from "../lib/suite.ts";
import { start, withRelay } from "../transfer/commands.ts";
import { inScratch, MIB, makeFile } from "../transfer/data.ts";

const BARE = "bare page";

export const suite: Suite = {
  method:
    "One file of random bytes (512 MiB) between the native program and a new Chromium, from disk " +
    "to disk, from its acceptance until it is verified and stored. The bare page does WebSocket, " +
    "AES and a flushed file in a Worker, through a third process as ours does. Its peer does " +
    "nothing but send or drop messages. With --long, Node takes the native program's place too.",
  parts: ["wasm", "cli", "page", "peer"],
  run: (report, { long }) =>
    withRelay(async (dir, relay) => {
      const file = await makeFile(join(dir, "file"), 512 * MIB);
      const inTab = (work: (tab: Tab, out: string) => Promise<number>) => () =>
        inScratch((out) => withTab(out, (tab) => work(tab, out)), dir);
      const rows: Record<string, Samples> = {};
      for (const [name, program] of Object.entries({
        Native: NATIVE,
        ...(long && { Node: NODE }),
      })) {
        for (const direction of ["to Chromium", "from Chromium"] satisfies Direction[]) {
          const ours = direction === "to Chromium" ? toTab : fromTab;
          const over = (path: string) =>
            inTab((tab, out) => ours({ tab, program, relay, path, file, out }));
          const contenders = {
            auto: over("auto"),
            relay: over("relay"),
            webrtc: over("webrtc"),
            [BARE]: inTab((tab) => bareSocket(tab, direction, file)),
          };
          const times = await interleave(contenders, { rounds: 3 });
          const title = `${name}, ${direction}`;
          rows[title] = pick(times, (seconds) => statSync(file).size / seconds / 1e6);
          console.error(title, JSON.stringify(rows[title]));
          const { auto = [], [BARE]: bare = [], ...forced } = rows[title];
          const share = (atLeast: number) => ({ better: "higher" as const, atLeast });
          report.ratio(`${title}: auto`, auto, forced, share(0.8));
          report.ratio(`${title}: relay`, forced.relay ?? [], { [BARE]: bare }, share(0.75));
        }
      }
      report.table({ title: "To and from Chromium", unit: "MB/s", rows });
    }),
};

interface Run {
  tab: Tab;
  program: string[];
  relay: string;
  path: string;
  file: string;
  out: string;
}

function flags({ relay, path, out }: Run): string[] {
  return ["--relay", relay, "--path", path, "--home", join(out, "home")];
}

async function toTab(run: Run): Promise<number> {
  const sender = start([...run.program, "send", run.file, ...flags(run)]);
  await visit(run.tab, await sender.link(), run.path);
  const [first, done] = await Promise.all([
    sender.event("accepted"),
    sender.event("done"),
    press(run.tab, "Accept"),
  ]);
  await sender.succeeds();
  return (done.at - first.at) / 1000;
}

async function fromTab(run: Run): Promise<number> {
  await visit(run.tab, run.relay, run.path);
  const link = await offer(run.tab, run.file);
  const receiver = start([
    ...run.program,
    "receive",
    link,
    "--yes",
    "--out",
    run.out,
    ...flags(run),
  ]);
  const [first, done] = await Promise.all([receiver.event("connected"), receiver.event("done")]);
  await receiver.succeeds();
  return (done.at - first.at) / 1000;
}
