// Saves a fresh clone from compiling its Rust dependencies again.
//
// Clones cannot share one target folder: Cargo judges our own crates by file times, and would
// take one clone's build for another's. Published crates never change, so those alone are copied.
// They are saved and restored as a set, because each is tied to the very build of those below it.

import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cached } from "./cache.mjs";
import { withLock } from "./lock.mjs";
import { outputOf, root } from "./programs.mjs";
import { step } from "./progress.mjs";

const TARGET = join(root, "target");
const PROFILES = ["debug", "quick", "release", "wasm"].flatMap((name) => [
  name,
  `wasm32-unknown-unknown/${name}`,
]);
const UNIT_HASH = /-([0-9a-f]{16})(\.|$)/;

/** The folder for the compiler in use. A run that has needed none has nothing to save. */
let saved = "";

/** @param {string} folder */
function namesIn(folder) {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/**
 * The files and folders of a target folder that belong to published crates. Cargo's fingerprints
 * come last, so that a copy which is cut short vouches for nothing that it lacks.
 * @param {string} target
 * @param {string} lockFile the text of Cargo.lock
 */
export function publishedEntries(target, lockFile) {
  const published = new Set(
    Array.from(
      lockFile.matchAll(/^name = "(.+)"\r?\nversion = .+\r?\nsource/gm),
      (match) => match[1],
    ),
  );
  const hashOf = (/** @type {string} */ name) => UNIT_HASH.exec(name)?.[1];
  return ["deps", "build", ".fingerprint"].flatMap((kind) =>
    PROFILES.flatMap((profile) => {
      const units = namesIn(join(target, profile, ".fingerprint"));
      const hashes = new Set(
        units.filter((unit) => published.has(unit.replace(UNIT_HASH, ""))).map(hashOf),
      );
      return namesIn(join(target, profile, kind))
        .filter((name) => hashes.has(hashOf(name)))
        .map((name) => `${profile}/${kind}/${name}`);
    }),
  );
}

/** @param {string} target */
function entriesOf(target) {
  return publishedEntries(target, readFileSync(join(root, "Cargo.lock"), "utf8"));
}

/**
 * @param {string} from
 * @param {string} to
 */
function copyEntries(from, to) {
  for (const entry of entriesOf(from)) {
    // CMake refuses a cache that was made in another folder.
    const filter = (/** @type {string} */ path) => !path.endsWith("CMakeCache.txt");
    cpSync(join(from, entry), join(to, entry), {
      recursive: true,
      preserveTimestamps: true,
      filter,
    });
  }
}

export async function restoreCompiledCrates() {
  const compiler = outputOf("rustc", ["--version", "--verbose"]) ?? "";
  saved = cached(`crates-${createHash("sha256").update(compiler).digest("hex").slice(0, 12)}`);
  const isFreshClone = () => !PROFILES.some((profile) => existsSync(join(TARGET, profile)));
  if (!existsSync(saved)) return;
  await withLock(`${saved}.lock`, async () => {
    if (!isFreshClone()) return;
    await step("Copying compiled crates from the cache", async () => copyEntries(saved, TARGET));
  });
}

export async function saveCompiledCrates() {
  if (!saved) return;
  await withLock(`${saved}.lock`, async () => {
    if (entriesOf(TARGET).length <= entriesOf(saved).length) return;
    const next = `${saved}.next`;
    const old = `${saved}.old`;
    const remove = (/** @type {string} */ path) => rmSync(path, { recursive: true, force: true });
    [next, old].forEach(remove);
    copyEntries(TARGET, next);
    if (existsSync(saved)) renameSync(saved, old);
    renameSync(next, saved);
    remove(old);
  });
}
