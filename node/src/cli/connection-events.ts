import { renderUnicodeCompact } from "uqr";
import type { ConnectionInfo, Path } from "../../../web/sdk/src/core.ts";
import type { CallEvent, CodeEvent } from "../../../web/sdk/src/events.ts";
import type { Reporter } from "./reporter.ts";

export const PATH_NAMES: Record<Path, string> = {
  relay: "the relay",
  webrtc: "WebRTC",
  tcp: "direct TCP",
};

export function reportConnectionEvent(
  event: CallEvent,
  reporter: Reporter,
  peerCommand?: string,
): void {
  switch (event.type) {
    case "code":
      showCode(event, reporter, peerCommand);
      break;
    case "circuit":
      reporter.event("circuit", event.circuit);
      reporter.status(`Built a circuit through ${event.circuit.hops.join(", ")}.`);
      break;
    case "peerJoined":
      reporter.event("peerJoined");
      break;
    case "connected":
      reporter.event("connected", event.info);
      reporter.status(describeConnection(event.info));
      break;
    case "path":
      reporter.event("path", { path: event.path });
      reporter.status(`Now over ${PATH_NAMES[event.path]}.`);
      break;
    case "stalled":
      reporter.event("stalled", { message: event.message });
      reporter.status(event.message);
      break;
    case "resumed":
      reporter.event("resumed");
      reporter.status("Connected again.");
      break;
    case "warning":
      reporter.warn(event.message);
      break;
  }
}

function showCode(
  { code, link, nearby }: CodeEvent,
  reporter: Reporter,
  peerCommand?: string,
): void {
  const networkLink = nearby?.link;
  reporter.event("code", { code, link, networkLink });
  if (reporter.isTerminal) showQrCode(networkLink ?? link, reporter);
  reporter.result(`Code: ${reporter.strong(code)}`);
  reporter.result(`Link: ${link}`);
  if (networkLink) {
    reporter.result(`From another machine: ${networkLink}`);
    reporter.status("A browser there will warn of the certificate, which is made on the spot.");
  }
  if (peerCommand) {
    const how = nearby ? "on this network and type the code" : "and paste it there";
    reporter.status(`Open the link, or run "skybridge ${peerCommand}" ${how}.`);
  }
}

function showQrCode(link: string, reporter: Reporter): void {
  const picture = renderUnicodeCompact(link);
  // Lines that wrap cannot be scanned.
  if (picture.indexOf("\n") <= reporter.columns) reporter.result(picture);
  else reporter.status("This window is too narrow for the QR code.");
}

function describeConnection(info: ConnectionInfo): string {
  const properties = [
    info.postQuantum ? "post-quantum" : "NOT post-quantum",
    info.forwardSecret ? "forward secret" : "not forward secret",
  ];
  const security = `${info.suite}: ${properties.join(", ")}`;
  return `Connected to ${info.peerName} over ${PATH_NAMES[info.path]} (${security}).`;
}
