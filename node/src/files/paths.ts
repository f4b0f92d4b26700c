// Node tidies a path by its text and decodes it as UTF-8. Either can make it name another file.

import { isUtf8 } from "node:buffer";
import { readFileSync, realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { SkyBridgeError } from "../../../web/sdk/platform.ts";
import { inert } from "../module.ts";
import { reason } from "./errors.ts";

/** What Node puts in place of bytes that are not UTF-8. */
const REPLACEMENT = "\ufffd";

/**
 * The absolute path of what `path` names to the system. It has no `..`, so `join` and `resolve`
 * leave its meaning alone. What it names need not exist.
 */
export function systemPath(path: string): string {
  const refuse = (cause: string) =>
    new SkyBridgeError("storage", inert(`Cannot use the path "${path}": ${cause}.`));
  if (path === "") throw refuse("it is empty");
  // Windows itself tidies a path by its text.
  if (process.platform === "win32") return resolve(path);
  if (/\p{Surrogate}/u.test(path) || hasLostBytes(path, "environ")) throw refuse("it is not UTF-8");

  const names = path.split("/");
  const followed = names.lastIndexOf("..") + 1;
  if (followed === 0 && isAbsolute(path)) return resolve(path);
  let start: Buffer;
  try {
    start = realpathSync.native(names.slice(0, followed).join("/") || ".", "buffer");
  } catch (thrown) {
    throw refuse(reason(thrown));
  }
  if (!isUtf8(start)) throw refuse("it lies in a folder whose name is not UTF-8");
  return resolve(start.toString(), ...names.slice(followed));
}

/** Whether `text` holds an argument, or a variable's value, that was not UTF-8. */
export function hasLostBytes(text: string, source: "cmdline" | "environ"): boolean {
  if (!text.includes(REPLACEMENT)) return false;
  let raw: string;
  try {
    raw = readFileSync(`/proc/self/${source}`, "latin1");
  } catch {
    // Only Linux keeps the bytes. The file systems of macOS and Windows take no such names.
    return false;
  }
  return raw.split("\0").some((entry) => {
    const bytes = Buffer.from(source === "environ" ? entry.replace(/^.*?=/, "") : entry, "latin1");
    return !isUtf8(bytes) && text.includes(bytes.toString().replace(/\/+$/, ""));
  });
}

/** The variables that may hold a path, and do not go through `systemPath`. */
const PATH_VARIABLES = ["SKYBRIDGE_CA", "SKYBRIDGE_VIA", "SKYBRIDGE_PEER"];

export function refuseLostBytes(words: string[]): void {
  const argument = words.findIndex((text) => hasLostBytes(text, "cmdline"));
  const variable = PATH_VARIABLES.find((name) => hasLostBytes(process.env[name] ?? "", "environ"));
  if (argument < 0 && !variable) return;
  const message =
    `${variable ?? `Argument ${argument + 1}`} is not UTF-8, and Node would take it for ` +
    "another name. Rename it, name the folder that holds it, or use skybridge-peer.";
  throw new SkyBridgeError("usage", message);
}
