import { join } from "node:path";
import type { Page } from "@playwright/test";
import { quantile } from "simple-statistics";
import { peerPath } from "../../scripts/lib/parts.mjs";
import { root } from "../../scripts/lib/programs.mjs";
import { Display, installNoVnc, NO_VNC_PORT, view } from "../desktop/stations.ts";
import { keyToCanvas } from "../desktop/workloads.ts";
import type { Samples } from "../lib/measure.ts";
import type { Suite } from "../lib/suite.ts";
import { Internet } from "../network/internet.ts";
import { LINE_TOOLS, type Line } from "../network/line.ts";
import { obstacle } from "../network/namespace.ts";
import { Command, withPage } from "../network/parties.ts";
import { addSite } from "../network/site.ts";

const LOSS_PERCENT = 2;
const ALLOWANCE_MS = 80;
const WARM_UP_KEYS = 20;

export const suite: Suite = {
  method:
    "A 1080p display is shared by SkyBridge on its default path, and another by TigerVNC to noVNC. " +
    "Both viewers are behind one line, which the relay's traffic crosses too, and both are typed " +
    "on at the same time. Each of 400 keys is timed from keydown to a pixel on the canvas.",
  parts: ["wasm", "cli", "page", "peer"],
  prepare: installNoVnc,
  async run(report, { quick }) {
    const reason = obstacle(["Xtigervnc", "xterm", ...LINE_TOOLS]);
    if (reason) return report.note(`Skipped: ${reason}.`);
    const rows: Record<string, Samples> = {};
    for (const roundTripMs of [0, 50]) {
      const measure = async (lossPercent: number) => {
        const times = await type({ roundTripMs, lossPercent }, quick);
        const row: Samples = {};
        for (const [name, all] of Object.entries(times)) {
          for (const [figure, share] of Object.entries({ median: 0.5, p99: 0.99, worst: 1 })) {
            row[`${name}, ${figure}`] = [quantile(all, share)];
          }
        }
        rows[`${roundTripMs} ms, ${lossPercent}% lost`] = row;
        return { ours: quantile(times.SkyBridge, 0.99), theirs: quantile(times.noVNC, 0.99) };
      };
      const [clean, lossy] = [await measure(0), await measure(LOSS_PERCENT)];
      const [title, atMost] = [
        `p99 with loss at ${roundTripMs} ms`,
        ALLOWANCE_MS + 2 * roundTripMs,
      ];
      report.limit(`${title}, above that without`, [lossy.ours - clean.ours], "ms", { atMost });
      report.ratio(title, [lossy.ours], { noVNC: [lossy.theirs] }, { better: "lower", atLeast: 1 });
    }
    report.table({ title: "Key to canvas", unit: "ms", rows });
  },
};

async function type(line: Line, quick: boolean) {
  const press = async (page: Page, keys: number) => {
    const times: number[] = [];
    while (times.length < keys) times.push(await keyToCanvas(page));
    return times;
  };
  await using ours = await Display.start("Xvfb");
  await using theirs = await Display.start("Xtigervnc");
  return await Internet.use("stun", async (internet) => {
    const [office, home] = [await addSite(internet, "open"), await addSite(internet, "open", line)];
    const peer = join(root, peerPath(quick));
    const host = new Command(office, ["host", "--yes"], peer, { DISPLAY: ours.name });
    await office.computer.serve(await theirs.noVncServer(), NO_VNC_PORT);
    return withPage(home, (first) =>
      withPage(home, async (second) => {
        await view(first, await host.link());
        await view(second, `http://${office.address}:${NO_VNC_PORT}/`);
        const both = (keys: number) => Promise.all([press(first, keys), press(second, keys)]);
        await both(WARM_UP_KEYS);
        const [SkyBridge, noVNC] = await both(quick ? 40 : 400);
        console.error(`${JSON.stringify(line)}: ended on the path ${host.path()}`);
        return { SkyBridge, noVNC };
      }),
    );
  });
}
