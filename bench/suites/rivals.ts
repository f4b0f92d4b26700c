import { join } from "node:path";
import { interleave, pick, type Samples } from "../lib/measure.ts";
import type { Suite } from "../lib/suite.ts";
import { race, startServers } from "../rivals/race.ts";
import { installRsync, rsync } from "../rivals/rsync.ts";
import { croc, installCroc, installWormhole, skybridge, wormhole } from "../rivals/tools.ts";
import { GIB, inScratch, makeFile, makeSourceTree } from "../transfer/data.ts";

export const suite: Suite = {
  method:
    "Each tool has its own relay or server running on this machine and picks its own path. The " +
    "receiver starts when the sender prints its code, and the time runs from the first command " +
    "until all have exited. The single files are random. croc has --no-compress, and --zip for " +
    "the tree. rsync runs over OpenSSH with mlkem768x25519-sha256 and aes128-gcm, and is followed " +
    "by sync -f. croc and magic-wormhole do not flush to disk.",
  parts: ["wasm", "cli", "peer"],
  prepare: () => Promise.all([installCroc(), installWormhole(), installRsync()]),

  async run(report, { long }) {
    // croc looks up its public relays at every start, and its own listens on all addresses.
    if (process.env.SKYBRIDGE_ISOLATED !== "1") {
      return report.note("Skipped: the other tools are run only in a network namespace.");
    }
    await inScratch(async (dir) => {
      const tools = {
        Node: skybridge("Node", 8421),
        Native: skybridge("native", 8422),
        rsync: await rsync(await installRsync(), dir),
        croc: croc(await installCroc()),
        "magic-wormhole": wormhole(await installWormhole()),
      };
      const rounds = long ? 7 : 3;
      const cases = [
        { title: "1 byte", path: await makeFile(join(dir, "byte"), 1), goals: [1 / 1.3, 1] },
        { title: "1 GiB", path: await makeFile(join(dir, "large"), GIB), goals: [1.3, 3] },
        {
          title: "11,000 source files",
          path: makeSourceTree(join(dir, "tree"), 11_000),
          goals: [1, 1],
        },
      ];
      const [times, memory]: [Record<string, Samples>, Record<string, Samples>] = [{}, {}];
      const stop = await startServers(Object.values(tools), dir);
      try {
        for (const { title, path, goals } of cases) {
          const contenders = Object.entries(tools).map(
            ([name, tool]) => [name, () => race(tool, path, dir)] as const,
          );
          const runs = await interleave(Object.fromEntries(contenders), { rounds });
          times[title] = pick(runs, (run) => run.seconds);
          memory[title] = pick(runs, (run) => run.mebibytes);
          const { Node = [], Native = [], ...peers } = times[title];
          const [forNode = 1, forNative = 1] = goals;
          report.ratio(`${title}, Node`, Node, peers, { better: "lower", atLeast: forNode });
          report.ratio(`${title}, native`, Native, peers, { better: "lower", atLeast: forNative });
        }
      } finally {
        await stop();
      }
      report.limit("1 GiB, native: memory", memory["1 GiB"]?.Native ?? [], "MiB", { atMost: 40 });
      report.limit("1 GiB, Node: memory", memory["1 GiB"]?.Node ?? [], "MiB", { atMost: 100 });
      // Its work is done by processes that it starts.
      for (const row of Object.values(memory)) delete row.rsync;
      report.table({ title: "From the first command to the last exit", unit: "s", rows: times });
      report.table({ title: "Peak memory of the hungrier side", unit: "MiB", rows: memory });
    });
  },
};
