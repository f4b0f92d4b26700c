// The user's cache, where tools are kept so that every clone shares them.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { withLock } from "./lock.mjs";
import { addToPath, attempt, once, root, run, ScriptError, which } from "./programs.mjs";
import { step } from "./progress.mjs";

/** @param {string} name */
export function cached(name) {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "skybridge", name);
}

/** @param {string} name */
function isInstalled(name) {
  return existsSync(cached(name)) && !existsSync(cached(`${name}.unfinished`));
}

/**
 * Fills a folder of the cache unless that has been done, and gives its path. Installed tools
 * cannot be moved, so the work is done in place, with a marker beside it until it is complete.
 * @param {string} name with the version in it
 * @param {(folder: string) => Promise<void>} install
 */
export async function installOnce(name, install) {
  const folder = cached(name);
  if (isInstalled(name)) return folder;
  await withLock(`${folder}.lock`, async () => {
    if (isInstalled(name)) return;
    writeFileSync(`${folder}.unfinished`, "");
    rmSync(folder, { recursive: true, force: true });
    await step(`Installing ${name}`, () => install(folder));
    rmSync(`${folder}.unfinished`);
  });
  return folder;
}

const findConda = () => which("micromamba", "mamba", "conda");

/**
 * Makes a conda environment unless it is there, and gives the folders that hold its programs.
 * @param {string} name
 * @param {string[]} args
 */
async function createEnvironment(name, args) {
  const prefix = await installOnce(name, (folder) => {
    const conda = findConda();
    if (!conda) throw new ScriptError(`Installing ${name} needs micromamba.`);
    return run(conda, [...args, "--yes", "--prefix", folder]);
  });
  const folders = process.platform === "win32" ? ["", "Library/bin", "bin"] : ["bin"];
  return folders.map((folder) => join(prefix, folder));
}

/**
 * @param {string} name
 * @param {string[]} packages
 */
export function installFromConda(name, packages) {
  const channel = ["--override-channels", "--channel", "conda-forge"];
  return createEnvironment(name, ["create", ...channel, ...packages]);
}

/** Puts the tools of `environment.yml` first on PATH, and says whether that could be done. */
export const useEnvironment = once(async () => {
  const file = join(root, "environment.yml");
  const name = `tools-${createHash("sha256").update(readFileSync(file)).digest("hex").slice(0, 8)}`;
  if (!isInstalled(name) && !findConda()) return false;
  const args = ["env", "create", "--file", file];
  return attempt(async () => addToPath(...(await createEnvironment(name, args))));
});
