// How a socket reaches a relay: through which proxy, and trusting which authorities.

import { readFileSync } from "node:fs";
import type { Agent } from "node:http";
import manifest from "../../../package.json" with { type: "json" };
import { SkyBridgeError, toSkyBridgeError } from "../../../web/sdk/platform.ts";
import { reason } from "../files/errors.ts";
import { type ChosenProxy, chooseProxy, inert, isNearby } from "../module.ts";
import { servers } from "./servers.ts";

export interface RouteOptions {
  /** The relay that the user set. */
  relay?: string | undefined;
  /** A file of further authorities, in PEM. */
  ca?: string | undefined;
  /** The socket belongs to a circuit, where a version would tell one user from another. */
  isAnonymous?: boolean;
}

export interface Route {
  proxy: ChosenProxy | undefined;
  /** In PEM, to trust beside Node's own. */
  authorities: string[];
  userAgent: string;
}

/** Throws a `SkyBridgeError` if a variable or a file is of no use. */
export function routeTo(url: URL, { relay, ca, isAnonymous }: RouteOptions): Route {
  const isTls = url.protocol === "wss:";
  const isSet = relay !== undefined && URL.canParse(relay) && new URL(relay).host === url.host;
  // A proxy could not reach an embedded relay, which was found on this network or in a link.
  const isEmbedded =
    !isTls && !isSet && (url.hostname === "localhost" || isNearby(servers, bareHost(url)));
  const port = Number(url.port) || (isTls ? 443 : 80);
  const proxy = isEmbedded ? undefined : proxyFor(isTls, url.hostname, port);
  const authorities = isTls || proxy?.kind === "https" ? readAuthorities(ca) : [];
  return {
    proxy,
    authorities,
    userAgent: isAnonymous ? "SkyBridge" : `SkyBridge/${manifest.version}`,
  };
}

function proxyFor(isTls: boolean, host: string, port: number) {
  try {
    return chooseProxy(isTls, host, port, process.env);
  } catch (failure) {
    throw toSkyBridgeError(failure);
  }
}

const bareHost = (url: URL) => url.hostname.replace(/^\[|\]$/g, "");

/** With no user or password. */
export function describeProxy({ host, port, variable }: ChosenProxy): string {
  return `the proxy ${host}:${port} from ${variable}`;
}

export async function socketOptions(url: URL, { proxy, authorities, userAgent }: Route) {
  if (!proxy && authorities.length === 0) return {};
  const tls = await import("node:tls");
  const ca = authorities.length > 0 ? [...tls.rootCertificates, ...authorities] : undefined;
  if (!proxy) return { ca };
  // The agents forget the host when it is an IP address, and would check the proxy's name instead.
  const checkServerIdentity: typeof tls.checkServerIdentity = (_, certificate) =>
    tls.checkServerIdentity(bareHost(url), certificate);
  return { ca, checkServerIdentity, agent: await agentFor(proxy, ca, userAgent) };
}

async function agentFor(
  proxy: ChosenProxy,
  ca: string[] | undefined,
  userAgent: string,
): Promise<Agent> {
  const { kind, host, port, login } = proxy;
  const credentials = login ? `${login.map(encodeURIComponent).join(":")}@` : "";
  const address = `${credentials}${host}:${port}`;
  if (kind === "socks5") {
    return new (await import("socks-proxy-agent")).SocksProxyAgent(`socks5h://${address}`);
  }
  // As a header, since the agent's debugging output prints its address.
  const basic = login && `Basic ${Buffer.from(login.join(":")).toString("base64")}`;
  const headers = { "User-Agent": userAgent, ...(basic && { "Proxy-Authorization": basic }) };
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent<"https:">(new URL(`${kind}://${host}:${port}`), { ca, headers });
}

function readAuthorities(ca: string | undefined): string[] {
  const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE } = process.env;
  // Node reads its own variable, but only for sockets that name no authorities.
  if (!ca && !SSL_CERT_FILE) return [];
  const inherited = [NODE_EXTRA_CA_CERTS, SSL_CERT_FILE].flatMap((file) => {
    try {
      return file ? [readCaFile(file)] : [];
    } catch {
      // These variables may be meant for other programs.
      return [];
    }
  });
  return ca ? [readCaFile(ca), ...inherited] : inherited;
}

export function readCaFile(file: string): string {
  let cause = "it holds no certificate in PEM";
  try {
    const text = readFileSync(file, "utf8");
    if (text.includes("-----BEGIN CERTIFICATE-----")) return text;
  } catch (thrown) {
    cause = reason(thrown);
  }
  const message = inert(`Cannot use the CA file ${file}: ${cause}.`);
  throw new SkyBridgeError("usage", message, { advice: { type: "nameAuthorities" } });
}
