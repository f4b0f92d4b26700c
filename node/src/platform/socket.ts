import type { LookupFunction } from "node:net";
import type { ClientOptions, WebSocket } from "ws";
import type { Link, LinkListener } from "../../../web/sdk/platform.ts";
import { load } from "./load.ts";
import { describeProxy, type Route, type RouteOptions, routeTo, socketOptions } from "./route.ts";

/** Above the longest record, so that the core is the one to refuse it. */
export const MAX_MESSAGE = 512 * 1024;

/** Node abandons all but a host's last address after 250 ms, which a long link exceeds. */
const PATIENT_DIALLING = { autoSelectFamilyAttemptTimeout: 2000 };

const UNTRUSTED = "its certificate is from an unknown authority; name that with --ca FILE";

const NETWORK_ERRORS: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: "connection reset",
  EHOSTUNREACH: "no route to it",
  ENETUNREACH: "the network is unreachable",
  ETIMEDOUT: "no answer",
  ENOTFOUND: "no such host",
  EAI_AGAIN: "its name could not be looked up",
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
};

/** As curl does: a container may have no hosts file, and a resolver may leave a family out. */
const lookUpLocalhost: LookupFunction = (_host, _options, done) =>
  process.nextTick(done, null, [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ]);

export function dialRelay(address: string, listener: LinkListener, options: RouteOptions): Link {
  const url = new URL(address);
  const route = routeTo(url, options);
  let socket: WebSocket | undefined;
  // Nothing is sent before a link has opened, so only closing has to wait for this.
  const dialled = socketOptions(url, route)
    .then((more) => {
      socket = openSocket(url, more as ClientOptions, route, listener);
    })
    .catch((error) => listener.closed(describe(error, route)));

  return {
    send: (bytes) => socket?.send(bytes),
    sendText: (text) => socket?.send(text),
    async close() {
      if (!socket) await dialled;
      if (!socket || socket.readyState === socket.CLOSED) return;
      await new Promise((closed) => socket?.once("close", closed).close());
    },
  };
}

export function openSocket(
  url: URL,
  options: ClientOptions,
  route: Route,
  listener: LinkListener,
): WebSocket {
  const socket = new (load("ws").WebSocket)(url, {
    // Masking stops a script from choosing the bytes that a proxy sees. Ciphertext does that
    // already, and a zero mask saves a pass over every byte at both ends.
    generateMask: (mask) => mask.fill(0),
    ...options,
    ...(url.hostname === "localhost" && { lookup: lookUpLocalhost, autoSelectFamily: true }),
    ...PATIENT_DIALLING,
    headers: { "User-Agent": route.userAgent },
    perMessageDeflate: false,
    maxPayload: MAX_MESSAGE,
  });
  let reason = "it closed the connection";
  socket.on("open", listener.opened);
  socket.on("message", (data: Buffer, isBinary) => {
    if (isBinary) listener.message(data);
    else listener.text(data.toString());
  });
  socket.on("error", (error) => {
    reason = describe(error, route);
  });
  socket.on("close", () => listener.closed(reason));
  return socket;
}

function describe(error: NodeJS.ErrnoException, { proxy }: Route): string {
  const cause = NETWORK_ERRORS[error.code ?? ""] ?? (error.message || String(error.code));
  if (!proxy) return cause;
  const wantsLogin = /response: 407|authentication/i.test(cause);
  return `through ${describeProxy(proxy)}: ${wantsLogin ? "it wants the right user and password" : cause}`;
}
