// A computer behind its own router. Addresses are from the ranges set aside for tests.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { FORWARD, type Internet } from "./internet.ts";
import { type Line, layLine } from "./line.ts";
import type { Namespace } from "./namespace.ts";

const PROXY_PORT = 8888;
const REPLIES_ONLY = "iifname wan ct state != { established, related } drop";

interface Router {
  families: (4 | 6)[];
  /** nftables rules for what passes through, and for the source address of what leaves. */
  filter?: string;
  nat?: string;
  hasProxy?: boolean;
}

const ROUTERS = {
  open: { families: [4, 6] },
  "port-restricted NAT": { families: [4], filter: REPLIES_ONLY, nat: "masquerade" },
  "symmetric NAT": { families: [4], filter: REPLIES_ONLY, nat: "masquerade fully-random" },
  "UDP blocked": {
    families: [4],
    filter: `meta l4proto udp drop; ${REPLIES_ONLY}`,
    nat: "masquerade",
  },
  "proxy only": { families: [4], filter: "drop", hasProxy: true },
  "IPv6 only": { families: [6], filter: REPLIES_ONLY },
} satisfies Record<string, Router>;

export type Network = keyof typeof ROUTERS;
export const NETWORKS = Object.keys(ROUTERS) as Network[];

export interface Site {
  internet: Internet;
  computer: Namespace;
  /** The computer's first IPv4 address. */
  address: string;
  proxy?: string;
  /** Gives the computer and its router other IPv4 addresses, as a move to another network does. */
  move(): Promise<void>;
}

export async function addSite(internet: Internet, network: Network, line?: Line): Promise<Site> {
  const kind: Router = ROUTERS[network];
  const [router, computer] = await Promise.all([internet.addMachine(), internet.addMachine()]);
  const subnet = internet.takeSubnet();
  const port = `site${subnet}`;
  await layLine(internet, port, router, line);
  await router.shell(`
    ${FORWARD}
    ip link add lan type veth peer name eth0 netns ${computer.id}
    ip link set lan up
    ip link set wan up
    nft '${rules(kind)}'
  `);
  await computer.shell("ip link set eth0 up");
  await internet.core.shell(`ip link set ${port} up`);

  async function assign(family: 4 | 6, subnet: number): Promise<void> {
    const { wan, lan, length, isPublic } = prefixes(kind, family, subnet);
    const ip = `ip -${family}`;
    const address = (device: string, address: string) =>
      `${ip} address flush dev ${device} scope global; ${ip} address add ${address}/${length} dev ${device}`;
    const route = (to: string, via: string) => `${ip} route replace ${to} via ${via}`;
    const inward = isPublic ? route(`${lan}0/${length}`, `${wan}2`) : "";
    await Promise.all([
      internet.core.shell(`${address(port, `${wan}1`)}; ${inward}`),
      router.shell(
        `${address("wan", `${wan}2`)}; ${address("lan", `${lan}1`)}; ${route("default", `${wan}1`)}`,
      ),
      computer.shell(`${address("eth0", `${lan}2`)}; ${route("default", `${lan}1`)}`),
    ]);
  }

  for (const family of kind.families) await assign(family, subnet);
  const gateway = `${prefixes(kind, 4, subnet).lan}1`;
  const proxy = kind.hasProxy ? await startProxy(internet, router, gateway) : undefined;
  const address = `${prefixes(kind, 4, subnet).lan}2`;
  return { internet, computer, address, proxy, move: () => assign(4, internet.takeSubnet()) };
}

function prefixes({ nat, hasProxy }: Router, family: 4 | 6, subnet: number) {
  if (family === 6) {
    const site = `2001:db8:${subnet}`;
    return { wan: `${site}:1::`, lan: `${site}:2::`, length: 64, isPublic: true };
  }
  const isPublic = !nat && !hasProxy;
  const lan = `${isPublic ? "198.19" : "192.168"}.${subnet}.`;
  return { wan: `198.18.${subnet}.`, lan, length: 24, isPublic };
}

/** A stranger's packet must not reach the router itself, where it would claim the mapped port. */
function rules({ filter, nat }: Router): string {
  return `table inet router {
    chain input { type filter hook input priority 0; meta l4proto { tcp, udp } ${REPLIES_ONLY}; }
    chain forward { type filter hook forward priority 0; ${filter ?? "accept"}; }
    chain leave { type nat hook postrouting priority 100; oifname wan ${nat ?? "accept"}; }
  }`;
}

async function startProxy(internet: Internet, router: Namespace, address: string): Promise<string> {
  const settings = join(internet.dir, `proxy-${address}.conf`);
  writeFileSync(settings, `Listen ${address}\nPort ${PROXY_PORT}\nConnectPort 443\n`);
  await router.serve(["tinyproxy", "-d", "-c", settings], PROXY_PORT);
  return `http://${address}:${PROXY_PORT}`;
}
