// An option that is misspelt or misplaced would otherwise do nothing, and say nothing.

import { SkyBridgeError } from "../errors.ts";

/** Throws if `given` holds a value under any other name. */
export function refuseUnknown(what: string, given: object, known: readonly string[]): void {
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || known.includes(name)) continue;
    const message = `${JSON.stringify(name)} is not among the ${what}: ${known.join(", ")}.`;
    throw new SkyBridgeError("usage", message);
  }
}
