import type { Advice, Failure } from "../../sdk/src/core.ts";

const SUITE = "The suite is chosen in Settings.";

/** Advice that is missing here is about a control that the page does not have. */
const WORDS: Partial<Record<Advice["type"], string>> = {
  chooseProvider: "The provider is chosen in Settings.",
  chooseSuite: SUITE,
  listSuites: SUITE,
  replaceStaleKey: SUITE,
  compareSecurity: "This browser's suite, policy and provider are in Settings.",
  fetchKey: "The policy is chosen in Settings.",
  resetFloor: "Here, that is Reset beside the device, under Devices.",
  hostUnattended: 'The command there is "skybridge host --unattended".',
  allowDotfiles: "On the page, the receiver is asked after choosing a folder.",
};

/** A failure as the page shows it: its advice says where in the page the control is. */
export function forPage({ code, message, advice }: Failure): Failure {
  const words = advice && WORDS[advice.type];
  return { code, message: words ? `${message} ${words}` : message };
}
