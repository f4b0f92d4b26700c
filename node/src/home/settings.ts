// The settings file. Its format is the core's, and docs/settings.md describes it.

import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { checkSetting, editSettings, inert, parseSettings } from "../../../web/sdk/src/core.ts";
import { SkyBridgeError, toSkyBridgeError } from "../../../web/sdk/src/errors.ts";
import type { Settings } from "../../../web/sdk/src/settings.ts";
import { findHome, homeError, homeFolder } from "./folder.ts";
import { withLock } from "./lock.ts";

type Home = { home?: string | undefined };

export function settingsFile(options: Home): string {
  return join(homeFolder(options), "settings.conf");
}

/** Every key, with its value if it has one. A user with no home has no settings. */
export function readSettings(options: Home): Map<string, string | undefined> {
  if (findHome(options) === undefined) return new Map(parseSettings(new Uint8Array()));
  return new Map(withFile(settingsFile(options), parseSettings));
}

/** Options beat variables, and variables beat stored settings. An empty variable is unset. */
export function withDefaults(options: Settings): Settings {
  const home = options.home ?? process.env.SKYBRIDGE_HOME;
  const given: Record<string, unknown> = { ...options, home };
  for (const [key, stored] of readSettings({ home })) {
    const variable = process.env[`SKYBRIDGE_${key.toUpperCase()}`] || undefined;
    const value = given[key] ?? variable;
    if (key === "relay") given.relayIsStored = value === undefined;
    if (value === "none" && (key === "relay" || key === "via")) given[key] = undefined;
    else given[key] ??= variable === undefined ? stored : checkSetting(key, variable);
  }
  return given;
}

/** With no `value`, removes the setting. */
export function writeSetting(options: Home, key: string, value?: string): Promise<void> {
  const file = settingsFile(options);
  return withLock(homeFolder(options), (lock) => {
    lock.replace(file, Buffer.from(withFile(file, (bytes) => editSettings(bytes, key, value))));
  });
}

function withFile<Result>(file: string, use: (bytes: Uint8Array) => Result): Result {
  const bytes = read(file);
  try {
    return use(bytes);
  } catch (thrown) {
    const { code, message } = toSkyBridgeError(thrown);
    throw new SkyBridgeError(code, `${inert(file)}: ${message}`);
  }
}

function read(file: string): Uint8Array {
  try {
    if (!existsSync(file)) return new Uint8Array();
    if (!statSync(file).isFile()) throw new Error("it is not a file");
    return readFileSync(file);
  } catch (thrown) {
    throw homeError("read", file, thrown);
  }
}
