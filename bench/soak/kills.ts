// Kills the sender or the receiver partway through a folder, again and again, and checks that
// resuming always ends with the whole source.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { makeTree, readTree } from "../../tests/support/tree.ts";
import { Command, type Place } from "./commands.ts";
import type { Dice } from "./dice.ts";

const STAGING = ".skybridge-partial-";
/** Slow enough that several batches of files are put in place during one run. */
const RATE = "12M";

export class KilledTransfers {
  kills = 0;
  readonly #place: Place;
  readonly #dice: Dice;
  readonly #source: string;
  readonly #target: string;
  /** Path and contents of each file as it was before an edit. */
  readonly #superseded = new Set<string>();

  constructor(place: Place, dice: Dice) {
    this.#place = place;
    this.#dice = dice;
    this.#source = join(place.dir, "source");
    this.#target = join(place.dir, "target");
  }

  /** One folder, killed up to three times and then finished. */
  async round(): Promise<void> {
    this.#makeSource();
    let held = 0;
    for (let left = 1 + this.#dice.below(3); left > 0; left--) {
      const confirmed = await this.#interrupt();
      if (confirmed === undefined) {
        this.#compare(this.#arrived());
        return;
      }
      this.kills++;
      const edits = this.#dice.below(4) === 0;
      if (edits) this.#editSource();
      held = edits ? 0 : confirmed;
    }

    const { sender, receiver } = await this.#startPair();
    const { bytes, transferredBytes } = await sender.event("done");
    await Promise.all([sender.succeeds(), receiver.succeeds()]);
    this.#compare(Object.entries(readTree(this.#target)));
    assert(
      transferredBytes <= bytes - held,
      `${transferredBytes} of ${bytes} bytes moved, with ${held} held`,
    );
  }

  /** A file that was saved stays, though the source has lost it since. */
  #compare(saved: [string, string][]): void {
    const source = readTree(this.#source);
    const isLost = (path: string, contents: string) =>
      !(path in source) && this.#superseded.has(path + contents);
    const current = saved.filter(([path, contents]) => !isLost(path, contents));
    const filled = Object.entries(source).filter(
      ([path]) =>
        !path.endsWith("/") || !saved.some(([inner]) => inner !== path && inner.startsWith(path)),
    );
    assert.deepEqual(Object.fromEntries(current), Object.fromEntries(filled));
  }

  async #startPair(...flags: string[]) {
    const start = (home: string, args: string[]) => {
      const runtime = this.#dice.below(2) === 0 ? "Node" : "native";
      return new Command(this.#place, runtime, home, args);
    };
    const sender = start("sender", ["send", join(this.#source, "top"), ...flags]);
    const { code } = await sender.event("code");
    const saving = ["--yes", "--on-conflict", "overwrite", "--out", this.#target];
    const receiver = start("receiver", ["receive", code, ...saving]);
    return { sender, receiver };
  }

  /** Gives the bytes that the receiver had confirmed, or `undefined` if it finished first. */
  async #interrupt(): Promise<number | undefined> {
    const dice = this.#dice;
    const [percent, delay, killsSender] = [dice.below(101), dice.below(100), dice.below(2) === 0];
    const { sender, receiver } = await this.#startPair("--limit", RATE);
    await receiver.event("progress", ({ bytes, total }) => bytes * 100 >= total * percent);
    await setTimeout(delay);
    const [victim, survivor] = killsSender ? [sender, receiver] : [receiver, sender];
    await victim.kill("SIGKILL");
    // It would wait a while for its peer to return.
    await survivor.kill("SIGTERM");

    const expected = readTree(this.#source);
    for (const [path, contents] of this.#arrived().filter(([path]) => !path.endsWith("/"))) {
      const isWhole = contents === expected[path] || this.#superseded.has(path + contents);
      assert(isWhole, `${path} is not whole`);
    }
    // The journal goes last of all, once every file is in place.
    const paths = Object.keys(readTree(this.#target));
    const hasJournal = paths.some((path) => path.endsWith("/journal"));
    if (!hasJournal && paths.includes("top/link")) return undefined;
    return receiver.events("progress").at(-1)?.bytes;
  }

  #arrived(): [string, string][] {
    return Object.entries(readTree(this.#target)).filter(([path]) => !path.startsWith(STAGING));
  }

  #smallFiles(count: number): Record<string, Buffer> {
    const dice = this.#dice;
    const file = () => [
      `top/${dice.below(8)}/${dice.below(4)}/${dice.below(40)}`,
      dice.noise(dice.below(4) * dice.below(8000)),
    ];
    return Object.fromEntries(Array.from({ length: count }, file));
  }

  #makeSource(): void {
    for (const folder of [this.#source, this.#target]) {
      rmSync(folder, { recursive: true, force: true });
    }
    this.#superseded.clear();
    makeTree(this.#source, { ...this.#smallFiles(600), "top/empty/": "", "top/link": "-> 0" });
    for (const name of ["top/a", "top/3/b", "top/7/3/c"]) {
      makeTree(this.#source, { [name]: this.#dice.noise(2_000_000 + this.#dice.below(6_000_000)) });
    }
  }

  #editSource(): void {
    const before = Object.entries(readTree(this.#source));
    for (const [path, contents] of before) this.#superseded.add(path + contents);
    const [removed] = before.filter(([path]) => /\d$/.test(path))[this.#dice.below(100)] ?? [];
    if (removed) rmSync(join(this.#source, removed));
    makeTree(this.#source, { ...this.#smallFiles(20), "top/a": this.#dice.noise(3_000_000) });
  }
}
