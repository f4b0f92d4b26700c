// Shows an offer, and gets the user's answer from the flags or by asking.

import { count } from "../../../web/sdk/src/amounts.ts";
import type * as core from "../../../web/sdk/src/core.ts";
import { SkyBridgeError } from "../../../web/sdk/src/errors.ts";
import { choose } from "../cli/prompt.ts";
import { describeOffer, type TransferView } from "./view.ts";

export const CONFLICT_FLAGS = {
  "keep-both": "keepBoth",
  skip: "skip",
  overwrite: "overwrite",
} as const;

export interface ConsentOptions {
  yes?: boolean;
  onConflict?: keyof typeof CONFLICT_FLAGS | "ask";
  allowDotfiles?: boolean;
}

const MOST_NAMES_SHOWN = 30;

export function showOffer(offer: core.Offer, { yes }: ConsentOptions, view: TransferView): void {
  const { peerName: sender, fingerprint } = view;
  view.reporter.event("offer", { sender, fingerprint, ...offer, bytes: offer.bytes ?? null });
  const names = offer.items.map(({ name, folder }) => (folder ? `${name}/` : name));
  const heading = `${view.peerName} offers ${describeOffer(offer)}${names.length > 0 ? ":" : "."}`;
  // The sender picks the order, so a user who is asked must see every name.
  const lines = listed(names, yes ? MOST_NAMES_SHOWN : names.length);
  view.reporter.status([heading, ...lines].join("\n"));
  view.reporter.status(view.fingerprintLine());
}

function listed(names: string[], most: number): string[] {
  const rest = names.length - most;
  const shown = names.slice(0, most).concat(rest > 0 ? `and ${count(rest, "other")}` : []);
  return shown.map((name) => `  ${name}`);
}

/** `undefined` declines. */
export async function getConsent(
  plan: core.ReceivePlan,
  options: ConsentOptions,
  view: TransferView,
  ended: AbortSignal,
): Promise<core.Acceptance | undefined> {
  view.reporter.event("plan", plan);
  if (plan.resumes) view.reporter.status("This continues a transfer that was interrupted.");
  if (!options.yes && !(await isAccepted(ended))) return undefined;
  const choices = await settleConflicts(plan.conflicts, options, ended);
  const dotfiles =
    options.allowDotfiles || (!options.yes && (await wantsDotfiles(plan.dotfiles, ended)));
  return { choices, dotfiles };
}

async function isAccepted(ended: AbortSignal): Promise<boolean> {
  const answer = await choose("Accept? (y/n) ", ["yes", "no"], ended);
  if (!answer) {
    const message =
      "The offer was declined, as the receiver has no terminal to ask in. Receive with --yes.";
    throw new SkyBridgeError("declined", message);
  }
  return answer === "yes";
}

async function settleConflicts(
  conflicts: core.NameConflict[],
  { onConflict, yes }: ConsentOptions,
  ended: AbortSignal,
): Promise<core.ConflictChoice[]> {
  const flag = onConflict ?? (yes ? "keep-both" : "ask");
  let forAll = flag === "ask" ? undefined : CONFLICT_FLAGS[flag];
  const choices: core.ConflictChoice[] = [];
  for (const conflict of conflicts) {
    const choice = forAll ?? (await askAbout(conflict, ended));
    choices.push(choice);
    const others = conflicts.length - 1;
    if (!forAll && choices.length === 1 && others > 1) {
      const question = `Do the same for the ${others} other names that exist? (y/n) `;
      if ((await choose(question, ["yes", "no"], ended)) !== "no") forAll = choice;
    }
  }
  return choices;
}

async function askAbout(
  { name, merges }: core.NameConflict,
  ended: AbortSignal,
): Promise<core.ConflictChoice> {
  const question = merges
    ? `The folder ${name} exists.\n(k)eep both, (s)kip the files that it has, or (o)verwrite those that differ? `
    : `${name} exists.\n(k)eep both, (s)kip or (o)verwrite? `;
  return CONFLICT_FLAGS[
    (await choose(question, ["keep-both", "skip", "overwrite"], ended)) ?? "keep-both"
  ];
}

async function wantsDotfiles(names: string[], ended: AbortSignal): Promise<boolean> {
  if (names.length === 0) return false;
  const warning =
    "These names begin with a dot. They are hidden, and can change how programs behave:";
  const question = [warning, ...names.map((name) => `  ${name}`), "Save them too? (y/n) "].join(
    "\n",
  );
  return (await choose(question, ["yes", "no"], ended)) === "yes";
}
