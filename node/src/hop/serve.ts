import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { WebSocketServer } from "ws";
import { entropy, fetchList, Hop, now } from "../../../web/sdk/src/circuits/module.ts";
import { interruptSignal } from "../cli/exit.ts";
import type { GlobalOptions } from "../cli/options.ts";
import type { Reporter } from "../cli/reporter.ts";
import { cannotListen, readTls } from "../cli/serving.ts";
import { homeFolder } from "../home/folder.ts";
import { circuitHost, loadNodeCircuits } from "../platform/circuits.ts";
import type { RouteOptions } from "../platform/route.ts";
import { MAX_MESSAGE } from "../platform/socket.ts";
import { servePassage } from "./passage.ts";
import { openSeed } from "./seed.ts";

export interface HopOptions extends GlobalOptions {
  host: string;
  port: number;
  address?: string;
  exit?: string[];
  directory?: string;
  maxCircuits?: number;
  tlsCert?: string;
  tlsKey?: string;
}

/** A caller that has yet to ask for a WebSocket is not a circuit, so Node must time it. */
const SERVER_OPTIONS = {
  noDelay: true,
  handshakeTimeout: 10_000,
  headersTimeout: 10_000,
  requestTimeout: 10_000,
  connectionsCheckingInterval: 2000,
};

export async function serve(options: HopOptions, reporter: Reporter): Promise<void> {
  const interrupted = once(interruptSignal(), "abort");
  await loadNodeCircuits();
  const home = homeFolder(options);
  const tls = await readTls(options.tlsCert, options.tlsKey);
  const seed = await openSeed(home, "hop");
  const server = tls
    ? createTlsServer({ ...SERVER_OPTIONS, ...tls })
    : createServer(SERVER_OPTIONS);
  await once(server.listen({ host: options.host, port: options.port }), "listening").catch(
    (thrown) => Promise.reject(cannotListen(thrown, options)),
  );
  const { address, family, port } = server.address() as AddressInfo;
  const url = `${tls ? "https" : "http"}://${family === "IPv6" ? `[${address}]` : address}:${port}`;

  const config = {
    address: options.address ?? url,
    exits: options.exit ?? [],
    directory: options.directory ?? join(home, "hops.txt"),
    maxCircuits: options.maxCircuits,
  };
  const hop = new Hop(config, seed, entropy());
  seed.free();
  const route = { ca: options.ca };
  takeCallers(hop, server, route);
  reporter.event("listening", { url, descriptor: hop.descriptor() });
  reporter.result(hop.descriptor());
  reporter.status(`The hop listens at ${url}.`);
  await Promise.race([interrupted, followDirectory(hop, route, reporter)]);
}

function takeCallers(hop: Hop, server: Server, route: RouteOptions): void {
  // Answers to pings would queue where the hop's limits do not count them.
  const sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_MESSAGE,
    autoPong: false,
  });
  server.maxConnections = 2 * hop.maxCircuits();
  // Such as running out of file descriptors, which passes as circuits end.
  server.on("error", () => {});
  server.on("request", (_, response) => {
    response.writeHead(426, { Connection: "close" }).end("A hop is reached by WebSocket.\n");
  });
  server.on("upgrade", (request, stream, head) => {
    stream.on("error", () => stream.destroy());
    const passage = hop.admit(now(), request.socket.remoteAddress ?? "");
    if (!passage) return void stream.destroy();
    const release = () => passage.free();
    stream.once("close", release);
    sockets.handleUpgrade(request, stream, head, (socket) => {
      stream.off("close", release);
      servePassage(passage, socket, request.url?.split("?")[0] ?? "", route);
    });
  });
}

async function followDirectory(hop: Hop, route: RouteOptions, reporter: Reporter): Promise<never> {
  for (;;) {
    const list = await fetchList(circuitHost(route), hop.directorySource());
    const { event, waitMs } = hop.refresh(now(), list);
    if (event?.type === "trouble") reporter.warn(event.message);
    if (event?.type === "loaded") {
      const { hops, expires, listed } = event;
      reporter.event("directory", { hops, expires, listed });
      const place = listed ? "this one among them" : "but not this one as it is";
      reporter.status(`The list has ${hops} hops, ${place}.`);
    }
    await setTimeout(waitMs);
  }
}
