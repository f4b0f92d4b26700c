// Refuses the arguments that would otherwise be dropped or changed without a word.

import type { Command } from "commander";
import { SkyBridgeError } from "../../../web/sdk/src/errors.ts";
import { hasLostBytes } from "../files/paths.ts";

/** The variables that may hold a path, and do not go through `systemPath`. */
const PATH_VARIABLES = ["SKYBRIDGE_CA", "SKYBRIDGE_VIA", "SKYBRIDGE_PEER"];

/** Call once every command has its flags. */
export function guardArguments(program: Command): void {
  const argument = process.argv.slice(2).findIndex((text) => hasLostBytes(text, "cmdline"));
  const variable = PATH_VARIABLES.find((name) => hasLostBytes(process.env[name] ?? "", "environ"));
  program.hook("preAction", () => {
    if (argument < 0 && !variable) return;
    const message =
      `${variable ?? `Argument ${argument + 1}`} is not UTF-8, and Node would take it for ` +
      "another name. Rename it, name the folder that holds it, or use skybridge-peer.";
    throw new SkyBridgeError("usage", message);
  });
  refuseRepeats(program);
}

/** Commander keeps the last value of a flag that takes one. */
function refuseRepeats(command: Command): void {
  for (const option of command.options) {
    let first: unknown;
    command.on(`option:${option.name()}`, (value: unknown) => {
      first ??= value;
      if (value === first || Array.isArray(command.getOptionValue(option.attributeName()))) return;
      command.error(`${option.long} is given twice, and takes one value`);
    });
  }
  command.commands.forEach(refuseRepeats);
}
