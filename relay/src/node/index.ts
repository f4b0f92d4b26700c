// The relay on Node: `skybridge relay`, and the one that a code's maker runs for itself.

import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { type AddressInfo, isIPv6, type Socket } from "node:net";
import { isLoopback } from "../clients.ts";
import { Askers, answerDirectory, DIRECTORY_PATH, TOO_OFTEN } from "../directory.ts";
import { IceSource } from "../ice.ts";
import { parseSettings, type RawSettings } from "../settings.ts";
import { type Answer, answer, answerStatus } from "../status.ts";
import { readDirectory, refuseUpgrade, sendDirectory } from "./directory.ts";
import { Page } from "./page.ts";
import { Rooms, type Upgrade } from "./rooms.ts";

const DRAIN_MS = 1000;
/** TCP keep-alive frees the seat of a client that vanished without a word. */
const TCP_OPTIONS = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 };

/** With this query, the page's address leads on to HTTPS if the relay can make a `certificate`. */
export const HTTPS_QUERY = "?https";

/** In PEM. */
interface Certificate {
  cert: string | Buffer;
  key: string | Buffer;
}

export interface RelayOptions {
  /** The address to listen on: `::` for all of them. Loopback by default. */
  host?: string;
  /** A free one by default. */
  port?: number;
  tls?: Certificate;
  /** Called when a browser first asks for HTTPS, which is then served on a second port. */
  certificate?: () => Promise<Certificate>;
  pageDir?: string;
  /** A file that holds a signed list of hops, to be served. */
  directory?: string;
  /** Tells clients that the relay ends with the process that made the code. */
  embedded?: boolean;
  /** The code number to try first. */
  firstNumber?: () => number | undefined;
  /** A connection from an address that this turns down is cut before anything is read. */
  answersTo?: (address: string) => boolean;
  /** Believe `X-Forwarded-For` from any caller, not only from this machine. */
  trustProxy?: boolean;
  settings?: RawSettings;
  /** Hears of the relay's own faults. No line holds an address or any content. */
  log?: (line: string) => void;
}

export interface Relay {
  /** With no slash at the end. It names `localhost` if the relay listens on every address. */
  url: string;
  port: number;
  /** Those in which someone sits. */
  namedRooms(): string[];
  /** Gives queued messages a second to leave, then cuts what remains. */
  close(): Promise<void>;
}

/** Rejects with a `SettingError`, or with Node's own error if it cannot listen. */
export async function startRelay(options: RelayOptions = {}): Promise<Relay> {
  const { host = "127.0.0.1", port = 0, tls, pageDir, embedded = false, log = () => {} } = options;
  const settings = parseSettings(options.settings ?? {});
  const { firstNumber, certificate, directory, answersTo, trustProxy = false } = options;
  const page = pageDir === undefined ? undefined : new Page(pageDir);
  const logFault = (error: NodeJS.ErrnoException) => log(`Fault: ${error.code ?? error.name}.`);
  const askers = new Askers();
  const servers: Server[] = [];
  const connections = new Set<Socket>();
  const boundPort = await serve(port, tls);
  const rooms = new Rooms({ settings, embedded, firstNumber, ice: new IceSource(settings, log) });
  let securePort: Promise<number> | undefined;

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== "GET" && request.method !== "HEAD") {
      return send(response, answer(405, "Only GET and HEAD.", { Allow: "GET, HEAD" }));
    }
    const url = urlOf(request);
    if (certificate && url.search === HTTPS_QUERY) {
      securePort ??= certificate().then((made) => serve(0, made));
      const address = request.socket.localAddress?.replace(/^::ffff:/, "") ?? host;
      const Location = `https://${hostInUrl(address)}:${await securePort}/`;
      return send(response, answer(307, "The page needs HTTPS.", { Location }));
    }
    if (url.pathname === DIRECTORY_PATH) {
      if (!mayAskForDirectory(request)) return send(response, TOO_OFTEN);
      return send(response, answerDirectory(await readDirectory(directory)));
    }
    const { authorization } = request.headers;
    const status = await answerStatus(url, authorization, settings, () => rooms.metrics());
    if (status) return send(response, status);
    if (!(await page?.serve(url, request, response))) send(response, answer(404, "Not found."));
  }

  async function connect(upgrade: Upgrade): Promise<void> {
    const { request } = upgrade;
    const url = urlOf(request);
    if (url.pathname !== DIRECTORY_PATH) {
      return rooms.connect(upgrade, url, addressOf(request, trustProxy));
    }
    if (!mayAskForDirectory(request)) return refuseUpgrade(TOO_OFTEN.status, upgrade);
    sendDirectory(await readDirectory(directory), upgrade);
  }

  function mayAskForDirectory(request: IncomingMessage): boolean {
    return !directory || askers.admit(addressOf(request, trustProxy), settings);
  }

  /** Resolves with the port that it has bound. */
  async function serve(port: number, tls: Certificate | undefined): Promise<number> {
    const server = tls ? createTlsServer({ ...TCP_OPTIONS, ...tls }) : createServer(TCP_OPTIONS);
    await once(server.listen({ host, port }), "listening");
    servers.push(server);
    server.on("error", logFault);
    server.on("connection", (connection: Socket) => {
      if (answersTo?.(connection.remoteAddress ?? "") === false) return void connection.destroy();
      connections.add(connection);
      connection.on("close", () => connections.delete(connection));
    });
    server.on("request", (request, response) => {
      respond(request, response).catch((error) => {
        logFault(error);
        response.destroy();
      });
    });
    server.on("upgrade", (request, stream, head) => {
      stream.on("error", () => stream.destroy());
      connect({ request, stream, head }).catch((error) => {
        logFault(error);
        stream.destroy();
      });
    });
    return (server.address() as AddressInfo).port;
  }

  async function close(): Promise<void> {
    const cut = setTimeout(() => {
      for (const connection of connections) connection.destroy();
    }, DRAIN_MS);
    rooms.close();
    await Promise.all(servers.map((server) => new Promise((closed) => server.close(closed))));
    clearTimeout(cut);
  }

  const url = `${tls ? "https" : "http"}://${hostInUrl(host)}:${boundPort}`;
  return { url, port: boundPort, namedRooms: () => rooms.namedRooms(), close };
}

function send(response: ServerResponse, { status, headers, body }: Answer): void {
  response.writeHead(status, headers).end(body);
}

function urlOf({ url = "" }: IncomingMessage): URL {
  // Joined as text, so that no path can be mistaken for a host and fail to parse.
  return new URL(`http://relay/${url.slice(1)}`);
}

/** The last forwarded address is the one that the proxy saw; the client wrote any before it. */
function addressOf({ socket, headers }: IncomingMessage, trustProxy: boolean): string {
  const direct = socket.remoteAddress ?? "";
  if (!trustProxy && !isLoopback(direct)) return direct;
  return headers["x-forwarded-for"]?.toString().split(",").at(-1)?.trim() || direct;
}

function hostInUrl(host: string): string {
  if (host === "::" || host === "0.0.0.0") return "localhost";
  return isIPv6(host) ? `[${host}]` : host;
}
