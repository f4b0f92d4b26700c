import { join } from "node:path";
import { peerPath } from "../../scripts/lib/parts.mjs";
import { root } from "../../scripts/lib/programs.mjs";
import { interleave, pick, type Samples } from "../lib/measure.ts";
import type { Report } from "../lib/report.ts";
import type { Suite } from "../lib/suite.ts";
import { Course } from "../network/course.ts";
import type { Runtime } from "../network/crossing.ts";
import { Internet } from "../network/internet.ts";
import { LINE_TOOLS } from "../network/line.ts";
import { obstacle } from "../network/namespace.ts";

const ROUND_TRIP_MS = 50;
/** Long enough that computing is a small part of a round trip. */
const FAR_ROUND_TRIP_MS = 300;
/** Faster than this, the emulator competes with both ends for the processor. */
const LONG_LINE = { roundTripMs: 200, megabits: 300 };
const LOSS_PERCENT = 0.5;

export const suite: Suite = {
  method:
    "Two namespaces are 50 ms of round trip apart, through wirefilter, with the relay beside the " +
    "receiver. A file that does not compress is sent for 10 s (20 s with --long), timed from its " +
    "acceptance, so slow start and the trial of each path count. The first byte is timed from " +
    "the receiver's TCP connection to the relay until it leaves the receiver's standard output. " +
    "On a line of 200 ms and 300 Mbit/s, each run lasts 20 s.",
  parts: ["wasm", "cli", "page", "peer"],
  async run(report, { long, quick }) {
    const reason = obstacle(LINE_TOOLS);
    if (reason) return report.note(`Skipped: ${reason}.`);
    await Internet.use("stun", async (internet) => {
      const setting = { nativePeer: join(root, peerPath(quick)), seconds: long ? 20 : 10 };
      const lay = (roundTripMs: number, lossPercent = 0) =>
        Course.lay(internet, { roundTripMs, lossPercent }, setting);
      const [clean, lossy] = [await lay(ROUND_TRIP_MS), await lay(ROUND_TRIP_MS, LOSS_PERCENT)];
      const rounds = long ? 3 : 1;
      await choiceOfPath(report, { "no loss": clean, [`${LOSS_PERCENT}% loss`]: lossy }, rounds);
      await directions(report, clean, rounds);
      await longAndFast(
        report,
        await Course.lay(internet, LONG_LINE, { ...setting, seconds: 20 }),
        rounds,
      );
      await firstByte(report, [clean, await lay(FAR_ROUND_TRIP_MS)], long ? 7 : 3);
    });
  },
};

async function choiceOfPath(report: Report, courses: Record<string, Course>, rounds: number) {
  const rows: Record<string, Samples> = {};
  for (const [loss, course] of Object.entries(courses)) {
    for (const receiver of ["Node", "Chromium"] as const) {
      const paths = ["auto", "relay", "webrtc", ...(receiver === "Node" ? ["tcp"] : [])];
      const runs = paths.map((path) => [path, () => course.race("Node", receiver, path)] as const);
      const rates = pick(await interleave(Object.fromEntries(runs), { rounds }), (run) => run.rate);
      const title = `Node to ${receiver}, ${loss}`;
      const { auto = [], ...forced } = rates;
      report.ratio(`${title}: auto`, auto, forced, { better: "higher", atLeast: 0.8 });
      rows[title] = rates;
    }
  }
  report.table({ title: "Goodput by path", unit: "MB/s", rows });
}

async function directions(report: Report, course: Course, rounds: number) {
  const rates: Record<string, Samples> = {};
  const drops: Record<string, Samples> = {};
  for (const runtime of ["Node", "native"] as const) {
    const contenders = {
      "to Chromium": () => course.race(runtime, "Chromium", "webrtc"),
      "from Chromium": () => course.race("Chromium", runtime, "webrtc"),
    };
    const runs = await interleave(contenders, { rounds });
    rates[runtime] = pick(runs, (run) => run.rate);
    drops[runtime] = pick(runs, (run) => run.overflows);
  }
  const [native = [], Node = []] = [rates.native?.["to Chromium"], rates.Node?.["to Chromium"]];
  report.ratio(
    "Native to Chromium over WebRTC",
    native,
    { Node },
    { better: "higher", atLeast: 1 },
  );
  report.table({ title: "Goodput over WebRTC, no loss", unit: "MB/s", rows: rates });
  report.table({
    title: "Dropped by the receiver's full UDP socket",
    unit: "packets",
    rows: drops,
  });
}

async function longAndFast(report: Report, course: Course, rounds: number) {
  const rate = (to: Runtime, path: string) => async () =>
    (await course.race("native", to, path)).rate;
  const paths = ["auto", "relay", "webrtc"].map((path) => [path, rate("Chromium", path)] as const);
  const toPage = await interleave(Object.fromEntries(paths), { rounds });
  await course.widenTcpBuffers();
  const direct = await interleave(
    { tcp: rate("native", "tcp"), "bare TCP": () => course.bareTcp() },
    { rounds },
  );

  const [{ auto = [], ...forced }, { tcp = [], ...bare }] = [toPage, direct];
  const goal = { better: "higher", atLeast: 0.8 } as const;
  report.ratio(`Native to Chromium at ${LONG_LINE.roundTripMs} ms: auto`, auto, forced, goal);
  report.ratio(`Native to native at ${LONG_LINE.roundTripMs} ms: direct TCP`, tcp, bare, goal);
  const rows = { "Native to Chromium": toPage, "Native to native": direct };
  report.table({ title: `Goodput at ${LONG_LINE.roundTripMs} ms`, unit: "MB/s", rows });
}

async function firstByte(report: Report, courses: Course[], rounds: number) {
  const rows: Record<string, Samples> = {};
  for (const course of courses) {
    const runs = { Node: () => course.firstByte("Node"), native: () => course.firstByte("native") };
    const title = `At ${course.line.roundTripMs} ms`;
    rows[title] = await interleave(runs, { rounds });
    for (const [runtime, roundTrips] of Object.entries(rows[title])) {
      report.limit(`${title}: first byte, ${runtime}`, roundTrips, "round trips", { atMost: 5 });
    }
  }
  report.table({ title: "Until the first byte", unit: "round trips", rows });
}
