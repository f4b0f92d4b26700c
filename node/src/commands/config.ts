import { existsSync } from "node:fs";
import { checkSetting, editSettings, inert } from "../../../web/sdk/src/core.ts";
import { SkyBridgeError } from "../../../web/sdk/src/errors.ts";
import type { GlobalOptions } from "../cli/options.ts";
import { systemPath } from "../files/paths.ts";
import { readSettings, settingsFile, writeSetting } from "../home/settings.ts";
import { loadNodeCircuits } from "../platform/circuits.ts";
import { readCaFile } from "../platform/route.ts";
import type { Register } from "./register.ts";

const KEYS = `
Settings, each beaten by its variable and by its flag:
  relay    the relay to meet at                      SKYBRIDGE_RELAY   --relay
  page     where links lead, if not to the relay     SKYBRIDGE_PAGE    --page
  name     this device's name, as peers see it       SKYBRIDGE_NAME    --device-name
  policy   default, strict or strict-bootstrap       SKYBRIDGE_POLICY  --policy
  ca       a PEM file of private authorities         SKYBRIDGE_CA      --ca
  via      the list of hops to connect through       SKYBRIDGE_VIA     --via

Example:
  skybridge config set relay https://relay.example.org`;

export const registerConfig: Register = (program, reporter) => {
  const parent = program.command("config").description("Show and change the stored settings");
  parent.addHelpText("afterAll", KEYS);
  const options = () => parent.optsWithGlobals<GlobalOptions>();

  async function change(key: string, value?: string): Promise<void> {
    await writeSetting(options(), key, value);
    const shown = value && withoutSecret(key, value);
    reporter.event("setting", { key, value: shown ?? null });
    reporter.status(shown ? `${key} is now ${inert(shown)}.` : `${key} is not set now.`);
  }

  parent
    .command("list", { isDefault: true })
    .description("List those that are set")
    .action(() => {
      reporter.status(`In ${inert(settingsFile(options()))}:`);
      const set = [...readSettings(options())].filter(([, value]) => value !== undefined);
      for (const [key, value = ""] of set) {
        reporter.event("setting", { key, value: withoutSecret(key, value) });
        reporter.result(`${key} = ${inert(withoutSecret(key, value))}`);
      }
      if (set.length === 0) reporter.status("Nothing is set. See skybridge config --help.");
    });
  parent
    .command("get <key>")
    .description("Print one in full, or nothing if it is not set")
    .action((name: string) => {
      const key = checkKey(name);
      const value = readSettings(options()).get(key);
      reporter.event("setting", { key, value: value ?? null });
      if (value === undefined) reporter.status(`${key} is not set.`);
      else reporter.result(inert(value));
    });
  parent
    .command("set <key> <value>")
    .description("Store one")
    .action(async (name: string, given: string) => {
      const key = checkKey(name);
      const value = checkSetting(key, given);
      if (key === "via") return change(key, await checkVia(value));
      if (key === "ca") readCaFile(value);
      return change(key, key === "ca" ? systemPath(value) : value);
    });
  parent
    .command("unset <key>")
    .description("Remove one")
    .action((name: string) => change(checkKey(name)));
};

/** By an edit of an empty file, so that a slip of the hand makes no folder. */
function checkKey(name: string): string {
  editSettings(new Uint8Array(), name);
  return name.toLowerCase();
}

/** Gives a file its full path. A pin after it is left as it is. */
async function checkVia(via: string): Promise<string> {
  const source = (await loadNodeCircuits()).sourceOf(via);
  if (source.type === "socket") return via;
  if (existsSync(source.path)) return systemPath(source.path) + via.slice(source.path.length);
  const advice = 'Give ADDRESS#PIN or a file, or turn circuits off with "config unset via".';
  throw new SkyBridgeError("usage", inert(`There is no file ${source.path}. ${advice}`));
}

function withoutSecret(key: string, value: string): string {
  return key === "relay" ? value.replace(/(?<=[?&]access=)[^&]+/, "…") : value;
}
