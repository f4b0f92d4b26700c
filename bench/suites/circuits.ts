import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { peerPath } from "../../scripts/lib/parts.mjs";
import { executableName, root, run } from "../../scripts/lib/programs.mjs";
import { measureRates, ONE_CIRCUIT, RELAY_ALONE } from "../circuits/rate.ts";
import { runTrials } from "../circuits/real.ts";
import { TOPOLOGIES, type Trial } from "../circuits/topologies.ts";
import type { Samples } from "../lib/measure.ts";
import { NODE } from "../lib/program.ts";
import type { Report } from "../lib/report.ts";
import type { Options, Suite } from "../lib/suite.ts";
import { Internet } from "../network/internet.ts";
import { LINE_TOOLS } from "../network/line.ts";
import { obstacle } from "../network/namespace.ts";
import { MIB } from "../transfer/data.ts";

const SIMULATED_TRIALS = 20;
const CONFIRMED = ["T01", "T06", "T08"] as const;

/** In µs. The paper's PQ forms use Kyber-512. */
const PUBLISHED: Record<string, Samples> = {
  classic: { "published, i9-14900": [74.5], "published, ARM64": [458] },
  PQ: { "published, i9-14900": [32.1], "published, ARM64": [181] },
  hybrid: { "published, i9-14900": [192], "published, ARM64": [1100] },
};

/** What `crates/core/onion/examples/circuits.rs` prints. */
interface InMemory {
  handshakes: { name: string; onionskin: number; reply: number; micros: Samples }[];
  trials: Record<string, Trial[]>;
}

export const suite: Suite = {
  method:
    "Handshakes: both ends, natively, on one thread. Topologies: the links share the path's " +
    "one-way delay and its loss, and are dealt to the four legs from the user's. A build runs " +
    "from dialling the guard to the third hop's proof. The GET is the one with which the exit " +
    "opens a new WebSocket at the relay, from the user's request to the answer. Simulated trials " +
    "run the real circuit code over a model of TCP, and computing takes no time in them. Real " +
    "ones run native processes in namespaces, with no limit on the rate and with TLS to the " +
    "relay. Rates: one file from disk to disk, with all six processes on this machine.",
  parts: ["wasm", "cli", "peer"],

  prepare({ quick }) {
    // The peer is named too, so that its dependencies keep their features and are not built again.
    const packages = ["--package", "skybridge-peer", "--package", "skybridge-onion"];
    return run("cargo", ["build", ...packages, "--example=circuits", ...(quick ? [] : ["-r"])]);
  },

  async run(report, options) {
    const peer = join(root, peerPath(options.quick));
    const args = [JSON.stringify(TOPOLOGIES), `${SIMULATED_TRIALS}`, options.quick ? "3" : "41"];
    const example = join(peer, "../examples", executableName("circuits"));
    const inMemory: InMemory = JSON.parse(execFileSync(example, args, { encoding: "utf8" }));
    reportHandshakes(report, inMemory);
    reportTrials(report, "simulated", inMemory.trials);
    await confirm(report, peer, options);
    await compareRates(report, peer, options);
  },
};

function reportHandshakes(report: Report, { handshakes }: InMemory): void {
  const times = handshakes.map(({ name, micros }) => [name, { ...micros, ...PUBLISHED[name] }]);
  report.table({ title: "NTOR, both ends", unit: "µs", rows: Object.fromEntries(times) });
  const sizes = handshakes.map((it) => [it.name, { onionskin: [it.onionskin], reply: [it.reply] }]);
  report.table({ title: "NTOR's messages", unit: "B", rows: Object.fromEntries(sizes) });
}

function reportTrials(report: Report, kind: string, trials: Record<string, Trial[]>): void {
  const times: Record<string, Samples> = {};
  const successes: Record<string, Samples> = {};
  for (const [name, all] of Object.entries(trials)) {
    const opened = all.filter((trial) => trial !== null);
    successes[name] = { opened: [opened.length], tried: [all.length] };
    if (opened.length === 0) continue;
    times[name] = { build: opened.map((it) => it.buildMs), GET: opened.map((it) => it.getMs) };
  }
  report.table({ title: `Topologies, ${kind}`, unit: "ms", rows: times });
  report.table({ title: `Success, ${kind}`, unit: "circuits", rows: successes });
  const all = Object.values(trials).flat();
  const percent = (100 * all.filter(Boolean).length) / all.length;
  report.limit(`Circuits that opened, ${kind}`, [percent], "%", { atLeast: 100 });
}

async function confirm(report: Report, peer: string, { long, quick }: Options): Promise<void> {
  const reason = obstacle(LINE_TOOLS);
  if (reason) return report.note(`No topology was run with real processes: ${reason}.`);
  const setting = { peer, trials: quick ? 2 : long ? 20 : 8 };
  const trials: Record<string, Trial[]> = {};
  await Internet.use("stun", async (internet) => {
    for (const name of CONFIRMED)
      trials[name] = await runTrials(internet, TOPOLOGIES[name], setting);
  });
  reportTrials(report, "real processes", trials);
}

async function compareRates(report: Report, peer: string, { long, quick }: Options): Promise<void> {
  const [bytes, rounds] = quick ? [32 * MIB, 1] : [128 * MIB, long ? 7 : 3];
  const rows: Record<string, Samples> = {};
  for (const [runtime, command] of Object.entries({ Node: NODE, native: [peer] })) {
    const rates = await measureRates(command, bytes, rounds);
    const relay = { [RELAY_ALONE]: rates[RELAY_ALONE] ?? [] };
    const goal = { better: "higher", atLeast: 0.25 } as const;
    report.ratio(`Through three hops, ${runtime}`, rates[ONE_CIRCUIT] ?? [], relay, goal);
    rows[runtime] = rates;
  }
  report.table({ title: "File rate", unit: "MB/s", rows });
}
