import {
  dialCircuit,
  type Input,
  type LinkCommand,
  Links,
  type Platform,
  toSkyBridgeError,
} from "../../../web/sdk/platform.ts";
import { cipher } from "./cipher.ts";
import { circuitHost, type Guards } from "./circuits.ts";
import { type RouteOptions, routeTo } from "./route.ts";
import { dialRelay } from "./socket.ts";
import { dialTcp, listenTcp } from "./tcp.ts";
import { dialRtc, hasWebRtc } from "./webrtc.ts";

export const network = {
  hasWebRtc,

  checkRoute(url: string, route: RouteOptions): void {
    routeTo(new URL(url.replace("http", "ws")), route);
  },

  /** The sockets of one connection. */
  open(
    route: RouteOptions,
    guards: Guards,
    input: (input: Input) => void,
    message: (link: number, bytes: Uint8Array) => void,
  ) {
    const platform: Platform = {
      cipher,
      dialRelay: (url, listener) => dialRelay(url, listener, route),
      dialCircuit: (request, listener) =>
        dialCircuit(circuitHost(route, guards), request, listener),
      dialRtc,
    };
    const fault = (thrown: unknown) =>
      input({ type: "abort", failure: toSkyBridgeError(thrown).toFailure() });
    // The module calls each cipher itself, so no job comes this way.
    const links = new Links(platform, { input, message, fault, sealed() {}, opened() {} });
    function obey(command: LinkCommand<Uint8Array>): void {
      if (command.type === "dialTcp") {
        links.open(command.link, (listener) => dialTcp(command.host, command.port, listener));
      } else if (command.type === "listenTcp") {
        links.open(command.link, () => listenTcp(command, links, input));
      } else links.obey(command);
    }
    return { cipher, obey, close: () => links.closeAll() };
  },
};
