// Keys on a desktop whose link is being filled by a file on the same connection.

import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { quantile } from "simple-statistics";
import type { Samples } from "../lib/measure.ts";
import type { Report } from "../lib/report.ts";
import { until } from "../lib/wait.ts";
import { Internet } from "../network/internet.ts";
import { Command, withPage } from "../network/parties.ts";
import { addSite, type Site } from "../network/site.ts";
import { Display, view } from "./stations.ts";
import { keyToCanvas } from "./workloads.ts";

const LINE = { roundTripMs: 20, megabits: 20 };
/** More than a key takes, so that the file outlasts the keys. */
const SECONDS_PER_KEY = 0.17;
const WARM_UP_S = 2;

export async function besideTransfer(report: Report, peer: string, keys: number): Promise<void> {
  await using display = await Display.start("Xvfb");
  await Internet.use("stun", async (internet) => {
    const [office, home] = [await addSite(internet, "open"), await addSite(internet, "open", LINE)];
    const file = join(internet.dir, "noise");
    const seconds = WARM_UP_S + keys * SECONDS_PER_KEY;
    writeFileSync(file, randomBytes(Math.round((seconds * LINE.megabits * 1e6) / 8)));
    const flags = ["--yes", "--path", "webrtc", "--out", join(internet.dir, "in"), "--offer", file];
    const host = new Command(office, ["host", ...flags], peer, { DISPLAY: display.name });
    await withPage(home, async (page) => {
      await view(page, await host.link());
      await measure(report, { page, host, home, file, keys });
    });
  });
}

interface Scene {
  page: Page;
  host: Command;
  home: Site;
  file: string;
  keys: number;
}

async function measure(report: Report, { page, host, home, file, keys }: Scene) {
  const rows: Record<"median" | "p95", Samples> = { median: {}, p95: {} };
  const press = async (name: string, goesOn: () => boolean) => {
    const times: number[] = [];
    while (times.length < keys && goesOn()) times.push(await keyToCanvas(page));
    if (times.length < keys / 2) throw new Error(`${name}: the file ended before the keys.`);
    rows.median[name] = [quantile(times, 0.5)];
    rows.p95[name] = [quantile(times, 0.95)];
    return quantile(times, 0.95);
  };
  const transfers = {
    "file to the host": () => page.getByLabel("Send files").setInputFiles(file),
    "file from the host": async () => {
      await page.getByRole("button", { name: "Files", exact: true }).click();
      await page.getByRole("button", { name: "noise", exact: true }).click();
    },
  };

  const alone = await press("no transfer", () => true);
  for (const [index, [name, start]] of Object.entries(transfers).entries()) {
    const isMoving = () => host.events("done").length === index;
    await start();
    await page.locator("canvas").click({ position: { x: 700, y: 990 } });
    await setTimeout(WARM_UP_S * 1000);
    const load = loadOn(home);
    const rise = (await press(name, isMoving)) - alone;
    report.limit(`Rise in key to canvas at p95, ${name}`, [rise], "ms", { atMost: 30 });
    report.limit(`Use of the link, ${name}`, [load()], "%", { atLeast: 85 });
    await until("the file has arrived", () => !isMoving(), { seconds: 60, everyMs: 100 });
  }
  const title = `Key to canvas at ${LINE.megabits} Mbit/s and ${LINE.roundTripMs} ms`;
  report.table({ title, unit: "ms", rows });
}

/** Gives a function for the percentage of the line that its busier direction has used since. */
function loadOn({ computer }: Site): () => number {
  const read = () => {
    const devices = readFileSync(`/proc/${computer.id}/net/dev`, "utf8");
    const fields = /eth0:\s*(.*)/.exec(devices)?.[1]?.split(/\s+/) ?? [];
    return { received: Number(fields[0]), sent: Number(fields[8]), at: performance.now() };
  };
  const before = read();
  return () => {
    const { received, sent, at } = read();
    const bytes = Math.max(received - before.received, sent - before.sent);
    return (100 * bytes * 8) / ((at - before.at) * 1000 * LINE.megabits);
  };
}
