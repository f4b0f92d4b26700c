import { setMaxListeners } from "node:events";
import type { Command } from "commander";
import { inert, type PairedDevice } from "../../../web/sdk/src/core.ts";
import { type Call, listen } from "../../../web/sdk/src/devices/index.ts";
import { type SkyBridgeError, toSkyBridgeError } from "../../../web/sdk/src/errors.ts";
import { withConnection } from "../cli/connect.ts";
import { interruptSignal } from "../cli/exit.ts";
import type { GlobalOptions } from "../cli/options.ts";
import type { Reporter } from "../cli/reporter.ts";
import { Inbox } from "../devices/inbox.ts";
import { nameOtherRelays, withListenerRelay } from "../devices/relay.ts";
import { systemPath } from "../files/paths.ts";
import { openDevices } from "../home/index.ts";
import { checkDestination, type SaveOptions } from "../transfer/receiving.ts";
import { limitOption } from "../transfer/units.ts";
import type { Register } from "./register.ts";

interface ListenOptions extends GlobalOptions, SaveOptions {
  out: string;
  once?: boolean;
}

const EXAMPLES = `
Examples:
  skybridge devices allow laptop files
  skybridge listen --out ~/Inbox       (on the laptop: skybridge send --to NAME FILE)

Nothing is overwritten: a name that exists is kept beside the new one.
A text is printed, and saved as text.txt.`;

export const registerListen: Register = (program, reporter) => {
  program
    .command("listen")
    .description("Stay up and take files from paired devices that hold the files grant")
    .requiredOption("-o, --out <dir>", "the folder to save in, made if missing")
    .option("--once", "end after one call, with its status")
    .option("--allow-dotfiles", "also save top-level names that begin with a dot")
    .option("--allow-outside-links", "also save links that lead out of their folder")
    .option("--ignore-free-space", "go ahead even if the disk reports too little room")
    .addOption(limitOption())
    .addHelpText("after", EXAMPLES)
    .action((_, command: Command) => run(command.optsWithGlobals<ListenOptions>(), reporter));
};

async function run(flags: ListenOptions, reporter: Reporter): Promise<void> {
  const options = { ...flags, out: systemPath(flags.out), savesText: true };
  checkDestination(options);
  const devices = openDevices(options);
  await Promise.all([devices.ownName(), devices.listWhole()]);
  const context = { options, reporter, purposes: ["receive" as const] };
  setMaxListeners(0, interruptSignal());
  // Flags that no connection could work with are reported now, even if nothing is paired yet.
  await withConnection(context, async ({ connection }) => connection.abort(undefined));

  const inbox = new Inbox(devices, options);
  const stop = new AbortController();
  let hasListened = false;
  let lastFailure: SkyBridgeError | undefined;

  async function onCall(call: Call): Promise<void> {
    if (options.once) stop.abort();
    const about = reporter.about(call.device.name);
    await inbox.take(call, about).catch((thrown) => {
      lastFailure = toSkyBridgeError(thrown);
      if (!options.once) about.error(lastFailure);
    });
  }

  await withListenerRelay(options, reporter, (relay) =>
    listen(devices, {
      relay,
      signal: AbortSignal.any([stop.signal, interruptSignal()]),
      withConnection: (work) => withConnection(context, ({ connection }) => work(connection)),
      onCall,
      onListening(listened) {
        hasListened = true;
        if (options.relayIsStored && !options.via) nameOtherRelays(listened, relay, reporter);
        announce(listened, { relay, isNearby: !options.relay, out: options.out }, reporter);
      },
      onTrouble(error) {
        if (!hasListened) throw error;
        reporter.warn(error.code === "storage" ? error.message : `${error.message} Still trying.`);
      },
    }),
  );
  if (options.once && lastFailure) throw lastFailure;
}

function announce(
  devices: PairedDevice[],
  { relay, isNearby, out }: { relay: string; isNearby: boolean; out: string },
  reporter: Reporter,
): void {
  // A private relay's secret follows the question mark.
  const url = relay.split("?")[0];
  reporter.event("listening", { url, out, devices: devices.map(({ name }) => name) });
  const where = isNearby ? "on the local network" : `at ${url}`;
  reporter.status(`Listening ${where}, and saving in ${inert(out)}.`);
  const senders = devices.filter(({ grants }) => grants.includes("files")).map(({ name }) => name);
  if (senders.length > 0) reporter.status(`These may send: ${senders.join(", ")}.`);
  else if (devices.length === 0) reporter.status('No device is paired yet: run "skybridge pair".');
  else reporter.status('No device may send yet: run "skybridge devices allow NAME files".');
}
