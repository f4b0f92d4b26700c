// This machine's interfaces, mDNS on them, and a relay.

import { isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import { fileURLToPath } from "node:url";
import type { RelayOptions } from "../../../relay/src/node/index.ts";
import { isNearby } from "../module.ts";
import { load } from "./load.ts";

const PORT = 5353;
/** RFC 6762, section 11. */
const HOPS = 255;

type Heard = { packet: [bytes: Uint8Array, from: string] } | { fault: string };

export function addresses() {
  try {
    const named = Object.entries(networkInterfaces());
    return named.flatMap(([name, all = []]) => all.map((it) => ({ name, ...it })));
  } catch {
    // Android and some sandboxes forbid the question.
    return [];
  }
}

const interfaces = () =>
  addresses().map((it) => [it.name, it.scopeid ?? 0, it.address, it.netmask]);

function openMdns(name: string, index: number, address: string, hear: (heard: Heard) => void) {
  const [type, group, via] = isIPv6(address)
    ? (["udp6", "ff02::fb", `::%${process.platform === "win32" ? index : name}`] as const)
    : (["udp4", "224.0.0.251", address] as const);
  const socket = load("node:dgram").createSocket({
    type,
    reuseAddr: true,
    ipv6Only: type === "udp6",
  });
  const fail = (error: unknown) => hear({ fault: (error as Error).message });
  socket.on("error", fail).on("message", (bytes, from) => hear({ packet: [bytes, from.address] }));
  // What is sent meanwhile waits for this to have run.
  socket.bind({ port: PORT, exclusive: true }, () => {
    try {
      socket.addMembership(group, via);
      socket.setMulticastInterface(via);
      socket.setMulticastTTL(HOPS);
    } catch (error) {
      fail(error);
    }
  });
  return {
    send: (packet: Uint8Array) => socket.send(packet, PORT, group, () => {}),
    close: () => socket.close(),
  };
}

async function startRelay({ tls, ...options }: RelayOptions, log: (line: string) => void) {
  const relay = await import("../../../relay/src/node/index.ts");
  const own = () => addresses().map(({ address }) => address);
  const answersTo = (address: string) => isNearby(servers, address);
  const certificate = async () => (await import("./certificate.ts")).makeCertificate(own());
  return relay.startRelay({
    ...options,
    // Node would take an empty string for no certificate, and listen all the same.
    tls: tls && { cert: Buffer.from(tls.cert), key: Buffer.from(tls.key) },
    ...(options.embedded && { answersTo, certificate }),
    pageDir: fileURLToPath(new URL("page", import.meta.url)),
    log,
  });
}

export const servers = { interfaces, openMdns, startRelay };
