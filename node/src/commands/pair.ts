import type { Command } from "commander";
import type { Paired } from "../../../web/sdk/src/devices/index.ts";
import type { CallEvent } from "../../../web/sdk/src/events.ts";
import { onTerminal } from "../cli/connect.ts";
import type { GlobalOptions } from "../cli/options.ts";
import { readCode } from "../cli/prompt.ts";
import type { Reporter } from "../cli/reporter.ts";
import { pair } from "../sdk/index.ts";
import type { Register } from "./register.ts";

interface PairOptions extends GlobalOptions {
  name?: string;
  join?: boolean;
}

const EXAMPLES = `
Examples:
  skybridge pair --name desktop                         (prints a code, a link and a QR code)
  skybridge pair 42-maple-orbit-canvas --name laptop
  skybridge pair --join                                 (asks for the code or link)

A new pairing grants nothing: see skybridge devices allow --help.`;

export const registerPair: Register = (program, reporter) => {
  program
    .command("pair")
    .description("Pair with another device, so that the two need no more codes")
    .argument("[code...]", "the code or link that the other device shows; without it, make one")
    .option(
      "--name <name>",
      "this device's name, as the other will know it; devices already paired keep theirs for it",
    )
    .option("--join", "take the code from SKYBRIDGE_CODE or a prompt")
    .addHelpText("after", EXAMPLES)
    .action(async (words: string[], _, command: Command) => {
      const options = command.optsWithGlobals<PairOptions>();
      const asked = options.join && words.length === 0 ? await readCode(reporter) : undefined;
      const code = words.length > 0 ? words.join(" ") : asked;
      const onEvent = (event: CallEvent) => {
        if (event.type === "paired") report(event.paired, reporter);
        if (event.type !== "connected") return;
        // A browser asks its user first, who needs this to compare.
        const fingerprint = reporter.strong(event.info.fingerprint);
        reporter.status(`Waiting for the other side to confirm the fingerprint ${fingerprint}.`);
      };
      const terminal = onTerminal({ options, reporter, peerCommand: "pair --join", onEvent });
      await pair({ ...terminal, code, name: options.name ?? terminal.name });
    });
};

function report(paired: Paired, reporter: Reporter): void {
  const { device, takenName, calledItself, replaced } = paired;
  if (takenName !== undefined) {
    reporter.warn(
      `A device with another identity is already called "${takenName}", so this one is ` +
        `"${device.name}". If the other was reset, revoke it.`,
    );
  }
  reporter.event("paired", { ...device, replaced });
  reporter.result(`Paired with ${reporter.strong(device.name)}.`);
  reporter.result(`Fingerprint: ${reporter.strong(device.fingerprint)}`);
  reporter.status("The other device must show the same fingerprint. If not, revoke this pairing.");
  if (replaced) reporter.status("This replaces the earlier pairing with it, and its grants.");
  if (calledItself !== undefined) {
    reporter.status(
      `It calls itself "${calledItself}", and keeps the name that it has here. To change that, ` +
        'run "skybridge devices rename".',
    );
  }
  reporter.status('It may do nothing unattended until you run "skybridge devices allow".');
}
