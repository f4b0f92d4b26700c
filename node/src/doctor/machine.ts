// What this machine can do, whatever the network.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { createEndpoint, inert, listProviders } from "../../../web/sdk/src/core.ts";
import { messageOf } from "../../../web/sdk/src/errors.ts";
import { findPeer } from "../cli/native-peer.ts";
import type { GlobalOptions } from "../cli/options.ts";
import { loadNodeCore } from "../platform/index.ts";
import { provider as nodeProvider } from "../platform/provider.ts";
import { webRtcLoads } from "../platform/webrtc.ts";
import { type Finding, findingsOf } from "./finding.ts";

const PEER_TIMEOUT_MS = 20_000;

export async function checkSimd(): Promise<Finding> {
  const { ok, fault } = findingsOf("simd");
  return loadNodeCore().then(
    () => ok(`The core runs as WebAssembly with SIMD, on Node ${process.versions.node}.`),
    (thrown) => fault(messageOf(thrown), "Use Node 20 or later with no --jitless, or reinstall."),
  );
}

export function checkProviders({ provider, policy = "default" }: GlobalOptions): Finding {
  const { ok, fault } = findingsOf("providers");
  try {
    const config = { name: "doctor", purposes: ["send" as const], directPaths: [] };
    createEndpoint({ ...config, policy, provider }, () => {}, nodeProvider).free();
  } catch (thrown) {
    return fault(messageOf(thrown), 'Leave out --provider, or pick one from "skybridge suites".');
  }
  const names = listProviders(nodeProvider).map(({ name }) => name);
  return ok(`Using ${provider ?? names[0]}, of ${names.join(", ")}.`);
}

export async function checkWebRtc(): Promise<Finding> {
  const { ok, warning } = findingsOf("webrtc");
  const fix = "Reinstall with optional dependencies, which include node-datachannel.";
  if (await webRtcLoads()) return ok("Its library loads.");
  return warning("Its library does not load, so transfers with a browser are relayed.", fix);
}

interface PeerEvent {
  event: string;
  message?: string;
  display?: string;
  kind?: string;
  problem?: string | null;
}

/** The native peer opens the display and the sound server as it would to share them. */
export async function* checkDesktop(): AsyncGenerator<Finding> {
  const args = ["host", "--check", "--json"];
  const { stdout = "" } = await promisify(execFile)(findPeer(), args, {
    timeout: PEER_TIMEOUT_MS,
  }).catch((thrown: { stdout?: string }) => thrown);
  const events: PeerEvent[] = (stdout.match(/^\{"event":.*\}$/gm) ?? []).map((it) =>
    JSON.parse(it),
  );
  const [display, error, sound] = ["display", "error", "sound"].map((name) => {
    return events.find(({ event }) => event === name);
  });
  yield captureFinding(display, error);
  if (sound) yield soundFinding(sound);
}

function captureFinding(display?: PeerEvent, error?: PeerEvent): Finding {
  const { ok, warning } = findingsOf("capture");
  if (display) return ok(inert(`The ${display.kind} display ${display.display} can be shared.`));
  if (error) return warning("This desktop cannot be shared.", inert(error.message ?? ""));
  const fix = 'Build it with "npm run build -- peer", or name it in SKYBRIDGE_PEER.';
  return warning("Sharing a desktop needs skybridge-peer, which does not run here.", fix);
}

function soundFinding({ problem }: PeerEvent): Finding {
  const { ok, warning } = findingsOf("sound");
  if (problem) return warning("A shared desktop would have no sound.", inert(problem));
  return ok("A sound server answers.");
}
