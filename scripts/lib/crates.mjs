// Which of our crates a crate is made from. Read without Cargo, as a fresh build needs no Rust.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./programs.mjs";

/** @param {string} folder */
function foldersIn(folder) {
  return readdirSync(join(root, folder), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => `${folder}/${name}`);
}

/** Each crate's folder, and the crates of ours that it needs outside its tests. */
function readWorkspace() {
  const folders = foldersIn("crates").flatMap(foldersIn);
  return new Map(
    folders
      .filter((folder) => existsSync(join(root, folder, "Cargo.toml")))
      .map((folder) => {
        const manifest = readFileSync(join(root, folder, "Cargo.toml"), "utf8");
        const tables = manifest.split(/^\[/m).filter((table) => !/^.*dev-dependencies/.test(table));
        const needs = tables.join("").match(/^skybridge-[\w-]+/gm) ?? [];
        return [/^name = "(.+)"/m.exec(manifest)?.[1], { folder, needs }];
      }),
  );
}

/**
 * The files and folders that a build of this crate can depend on.
 * @param {string} crate
 */
export function crateInputs(crate) {
  const workspace = readWorkspace();
  const names = new Set([crate]);
  for (const name of names) for (const need of workspace.get(name)?.needs ?? []) names.add(need);
  const folders = [...names].flatMap((name) => workspace.get(name)?.folder ?? []);
  return ["Cargo.toml", "Cargo.lock", ".cargo", ...folders];
}
