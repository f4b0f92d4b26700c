// Receives one offer over a connection, however that was made.

import { type Command, Option } from "commander";
import type { Connection } from "../../../web/sdk/src/connection.ts";
import { inert, type Offer, type OfferKind } from "../../../web/sdk/src/core.ts";
import { messageOf } from "../../../web/sdk/src/errors.ts";
import type { CallEvent } from "../../../web/sdk/src/events.ts";
import type { Extras } from "../../../web/sdk/src/library/call.ts";
import { receive, requireWhole } from "../../../web/sdk/src/transfer/index.ts";
import { FolderStore } from "../files/folder-store.ts";
import { systemPath } from "../files/paths.ts";
import { saveText } from "../files/text-file.ts";
import { folderTraits } from "../files/traits.ts";
import { CONFLICT_FLAGS, type ConsentOptions, getConsent, showOffer } from "./consent.ts";
import { writeStdout } from "./standard-streams.ts";
import { limitOption } from "./units.ts";
import type { TransferView } from "./view.ts";

export interface SaveOptions extends ConsentOptions {
  out?: string;
  stdout?: boolean;
  limit?: number;
  allowOutsideLinks?: boolean;
  ignoreFreeSpace?: boolean;
  /** Nobody may be there to read a text, so it is saved in `out` too. */
  savesText?: boolean;
  /** Resolves when the folder may be looked at. */
  awaitTurn?(offer: Offer): Promise<void>;
}

/** The flags that say where and how to save. */
export function addSaveOptions(command: Command): Command {
  const onConflict = new Option(
    "--on-conflict <choice>",
    "what to do with a name that exists; unless given, ask, or with --yes keep both",
  ).choices(["ask", ...Object.keys(CONFLICT_FLAGS)]);
  return command
    .option("-o, --out <dir>", "the folder to save in, made if missing (default: this one)")
    .addOption(onConflict)
    .option("--allow-dotfiles", "also save top-level names that begin with a dot")
    .option("--allow-outside-links", "also save links that lead out of their folder")
    .option("--ignore-free-space", "go ahead even if the disk reports too little room")
    .addOption(limitOption());
}

/** Call before connecting, so that a bad `--out` does not cost the code. */
export function checkDestination({ out = ".", stdout }: SaveOptions): void {
  if (!stdout) folderTraits(systemPath(out));
}

/** `takeOffer` for a listener, whose connection is already under way. */
export function receiveOffer(connection: Connection, options: SaveOptions, view: TransferView) {
  return takeOffer(options, view, async ({ receiver, onEvent }) => {
    async function open(offer: Offer): Promise<FolderStore> {
      await options.awaitTurn?.(offer);
      return new FolderStore(options.out ?? ".");
    }
    const summary = await receive(connection, { ...receiver, open, onEvent: onEvent });
    onEvent({ type: "done", summary });
    requireWhole(summary);
  });
}

interface Dialogue {
  receiver: NonNullable<Extras["receiver"]>;
  onEvent(event: CallEvent): void;
}

/** Lends `work` the terminal's questions and reports. */
export async function takeOffer(
  options: SaveOptions,
  view: TransferView,
  work: (dialogue: Dialogue) => Promise<unknown>,
): Promise<void> {
  const { out = ".", stdout } = options;
  let kind: OfferKind | undefined;
  let isPartway = false;
  if (stdout && process.stdout.isTTY) view.showsBar = false;

  const receiver: Dialogue["receiver"] = {
    config: {
      bytesPerSecond: options.limit,
      ignoreFreeSpace: options.ignoreFreeSpace ?? false,
      outsideLinks: options.allowOutsideLinks ?? false,
    },
    onOffer(offer) {
      showOffer(offer, options, view);
      kind = offer.kind;
    },
    decide: (_, plan, ended) => getConsent(plan, options, view, ended),
    async onText(text, printable) {
      const file = options.savesText ? await saveText(out, text) : undefined;
      if (file) view.reporter.status(`Saved the text as ${file} in ${inert(out)}.`);
      if (view.reporter.json && !stdout) return view.reporter.event("text", { text, file });
      const printing = writeStdout(process.stdout.isTTY ? printable.replace(/\n?$/, "\n") : text);
      // A text that is saved has arrived.
      await (file ? printing.catch((thrown) => view.reporter.warn(messageOf(thrown))) : printing);
    },
  };

  function onEvent(event: CallEvent): void {
    view.onEvent(event);
    if (event.type === "progress") isPartway = event.progress.bytes > 0;
    if (event.type !== "done") return;
    isPartway = false;
    view.finish(event.summary, (what) =>
      kind === "text" || stdout
        ? `Received ${what}.`
        : `Saved ${what} in ${inert(systemPath(out))}.`,
    );
  }

  await work({ receiver, onEvent }).catch((thrown) => {
    if (isPartway && kind === "files" && !stdout) {
      view.reporter.status("What has arrived is kept. To resume, send it to this folder again.");
    }
    throw thrown;
  });
}
