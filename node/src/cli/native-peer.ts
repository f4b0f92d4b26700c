// Finds and runs the native program.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, SkyBridgeError } from "../../../web/sdk/src/errors.ts";
import { IGNORES_HANGUP, STOP_SIGNALS } from "./exit.ts";

const PEER = "skybridge-peer";
const USUAL_PATH = "/usr/local/bin:/usr/bin:/bin";

/** The bundle is in `dist/`, one level below the package. */
function inPackage(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}

export function findPeer(): string {
  const built = ["release", "debug"].map((profile) => inPackage(`target/${profile}/${PEER}`));
  const packed = inPackage(`dist/native/${process.platform}-${process.arch}/${PEER}`);
  return process.env.SKYBRIDGE_PEER || ([...built, packed].find(existsSync) ?? PEER);
}

export async function runPeer(args: string[]): Promise<number> {
  const peer = findPeer();
  const env = {
    ...process.env,
    // With no relay set, the peer runs this command line's.
    SKYBRIDGE_CLI: inPackage("node/bin/skybridge.js"),
    PATH: [process.env.PATH || USUAL_PATH, dirname(process.execPath)].join(delimiter),
  };
  // A child of Node cannot inherit an ignored signal, so it is put out of the shell's reach.
  const child = spawn(peer, args, { stdio: "inherit", env, detached: IGNORES_HANGUP });
  for (const signal of STOP_SIGNALS) process.on(signal, () => child.kill(signal));

  const [status, signal] = await once(child, "exit").catch((thrown) => {
    throw new SkyBridgeError(
      "unsupported",
      `Sharing a desktop needs ${PEER}, which did not start (${messageOf(thrown)}). ` +
        'Build it in a SkyBridge checkout with "npm run build -- peer", ' +
        "then put it on PATH or name it in SKYBRIDGE_PEER.",
    );
  });
  if (signal) throw new SkyBridgeError("internal", `${PEER} was ended by ${signal}.`);
  return status;
}
