// Real hops, and a signed list of them.

import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Cli } from "./cli.ts";

interface HopOptions {
  native?: boolean;
  flags?: string[];
}

/** The hops read the list from the file `hops.txt`, unless their flags say otherwise. */
export async function startHops(run, dir: string, options: HopOptions[], { native = false } = {}) {
  const started: Cli[] = options.map(({ native, flags = [] }, index) => {
    const list = flags.includes("--directory") ? [] : ["--directory", "hops.txt"];
    return run(["hop", "--port", "0", ...list, ...flags], { native, home: `hop-${index}` });
  });
  const hops = new Map<string, Cli>();
  for (const hop of started) hops.set((await hop.event("listening")).url, hop);
  // As PowerShell's `>` would write it.
  const descriptors = `\ufeff${started.map((hop) => hop.stdout).join("")}`;
  await writeFile(join(dir, "all.hop"), descriptors, "utf16le");

  const args = ["hop", "directory", "all.hop", "--out", "hops.txt"];
  const { via, pin } = await run(args, { native, home: "publisher" }).event("directory");
  for (const hop of started) await hop.event("directory", ({ listed }) => listed);
  return { hops, via, pin };
}

/** The far end of each of a process's TCP and UDP sockets, with `*` for one that only listens. */
export function peersOf({ child }: Cli): string[] {
  const lines = String(execFileSync("ss", ["-Htuanp"])).split("\n");
  const own = lines.filter((line) => line.includes(`pid=${child.pid},`));
  return [...new Set(own.map((line) => line.split(/\s+/)[5]))];
}
