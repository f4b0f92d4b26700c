// The same work on SkyBridge and on noVNC with TigerVNC, in turns, on one machine.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { quantile } from "simple-statistics";
import { startRelay } from "../../relay/src/node/index.ts";
import { root } from "../../scripts/lib/programs.mjs";
import { launchChromium } from "../lib/chromium.ts";
import { type Better, interleave, pick, type Samples } from "../lib/measure.ts";
import { Program } from "../lib/program.ts";
import type { Report } from "../lib/report.ts";
import { HEIGHT, shootFilm, WIDTH } from "./film.ts";
import { Projector } from "./projector.ts";
import { Display, NO_VNC_PORT, view } from "./stations.ts";
import { keyToCanvas, motion, type Station, scrolling, type Traffic, typing } from "./workloads.ts";

export interface Effort {
  keys: number;
  rounds: number;
  seconds: number;
}

type Stations = Record<"SkyBridge" | "noVNC", Station>;

export async function besideNoVnc(report: Report, peer: string, effort: Effort): Promise<void> {
  const endings: (() => unknown)[] = [];
  const own = <Thing extends { close(): unknown }>(thing: Thing) => {
    endings.unshift(() => thing.close());
    return thing;
  };
  await using ours = await Display.start("Xvfb");
  await using theirs = await Display.start("Xtigervnc");
  const home = mkdtempSync(join(tmpdir(), "skybridge-bench-"));
  try {
    const frames = shootFilm();
    const relay = own(await startRelay({ pageDir: join(root, "dist/page") }));
    const [server, ...args] = await theirs.noVncServer();
    await new Program("noVNC's server", theirs.run(server, args), 20).prints(/listening/);
    const flags = ["--yes", "--json", "--path", "webrtc", "--relay", relay.url, "--home", home];
    const host = new Program("The host", ours.run(peer, ["host", ...flags]), 20);
    const station = async (display: Display, url: string): Promise<Station> => {
      const page = await own(await launchChromium()).newPage();
      await view(page, url);
      const reel = { frames, width: WIDTH, height: HEIGHT };
      return { page, display, projector: own(await Projector.load(display.name, reel)) };
    };
    const stations = {
      SkyBridge: await station(ours, await host.link()),
      noVNC: await station(theirs, `http://localhost:${NO_VNC_PORT}/`),
    };
    await latency(report, stations, effort);
    await bytes(report, stations, frames, effort);
    report.limit("Processor time of an idle host", [await idleLoad(host.child.pid)], "%", {
      atMost: 1,
    });
  } finally {
    for (const end of endings) await end();
    rmSync(home, { recursive: true, force: true });
  }
}

function inTurns<T>(stations: Stations, rounds: number, work: (station: Station) => Promise<T>) {
  const { SkyBridge, noVNC } = stations;
  return interleave({ SkyBridge: () => work(SkyBridge), noVNC: () => work(noVNC) }, { rounds });
}

function compare(report: Report, title: string, samples: Samples, better: Better, atLeast = 1) {
  const { SkyBridge = [], ...peers } = samples;
  report.ratio(title, SkyBridge, peers, { better, atLeast });
}

async function latency(report: Report, stations: Stations, { keys }: Effort) {
  await inTurns(stations, 5, ({ page }) => keyToCanvas(page));
  const times = Object.entries(await inTurns(stations, keys, ({ page }) => keyToCanvas(page)));
  const at = (share: number) =>
    Object.fromEntries(times.map(([name, all]) => [name, [quantile(all, share)]]));
  const rows = { median: at(0.5), p95: at(0.95) };
  for (const [name, samples] of Object.entries(rows)) {
    compare(report, `Key to canvas, ${name}`, samples, "lower");
  }
  report.table({ title: "Key to canvas", unit: "ms", rows });
}

async function bytes(report: Report, stations: Stations, film: Buffer[], effort: Effort) {
  const { rounds, seconds } = effort;
  const typed = await inTurns(stations, rounds, (station) => typing(station, seconds));
  const scrolled = await inTurns(stations, rounds, (station) => scrolling(station, seconds));
  const played = await inTurns(stations, rounds, (station) => motion(station, film, seconds));
  const rowsOf = (figure: keyof Traffic) => ({
    Typing: pick(typed, (run) => run[figure]),
    "Scrolling text": pick(scrolled, (run) => run[figure]),
    "Full motion": pick(played, (run) => run[figure]),
  });

  const messages = rowsOf("messages");
  const { Typing: _, ...frameRates } = rowsOf("fps");
  const decibels = pick(played, (run) => run.decibels);
  compare(report, "Bytes while typing", messages.Typing, "lower", 2);
  compare(report, "Bytes while scrolling text", messages["Scrolling text"], "lower", 10);
  compare(report, "Frame rate while scrolling text", frameRates["Scrolling text"], "higher");
  compare(report, "Bytes in full motion", messages["Full motion"], "lower", 3);
  compare(report, "Frame rate in full motion", frameRates["Full motion"], "higher");
  compare(report, "PSNR in full motion", decibels, "higher");
  if (!scrolled.SkyBridge?.every((run) => run.isExact)) throw new Error("Text was not exact.");
  const exactAfter = pick(played, (run) => run.exactAfter).SkyBridge ?? [];
  if (exactAfter.includes(Infinity)) throw new Error("A still picture did not become exact.");
  report.limit("From full motion to an exact picture", exactAfter, "ms", { atMost: 1000 });

  report.table({ title: "Messages to the viewer", unit: "kB/s", rows: messages });
  report.table({
    title: "Packets both ways, with all headers",
    unit: "kB/s",
    rows: rowsOf("packets"),
  });
  report.table({ title: "Frame rate, of 30", unit: "fps", rows: frameRates });
  report.table({ title: "PSNR", unit: "dB", rows: { "Full motion": decibels } });
}

async function idleLoad(pid: number | undefined): Promise<number> {
  const SECONDS = 3;
  const hundredths = () => {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ");
    return Number(fields[13]) + Number(fields[14]);
  };
  await setTimeout(1000);
  const before = hundredths();
  await setTimeout(SECONDS * 1000);
  return (hundredths() - before) / SECONDS;
}
