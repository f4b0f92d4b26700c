// The networks that this machine is on, loopback included.

import { BlockList, isIP } from "node:net";
import { type NetworkInterfaceInfo, networkInterfaces } from "node:os";
import { isLoopback } from "../../../relay/src/clients.ts";

export interface Network {
  name: string;
  family: "IPv4" | "IPv6";
  addresses: NetworkInterfaceInfo[];
}

/** One for each family of each interface. */
export function networks(): Network[] {
  return Object.entries(interfaces()).flatMap(([name, all = []]) =>
    (["IPv4", "IPv6"] as const)
      .map((family) => ({ name, family, addresses: all.filter((it) => it.family === family) }))
      .filter(({ addresses }) => addresses.length > 0),
  );
}

function interfaces(): ReturnType<typeof networkInterfaces> {
  try {
    return networkInterfaces();
  } catch {
    // Android and some sandboxes forbid the question.
    return {};
  }
}

/** Whether `address` is reached on this network with no router between. */
export function isOn({ name, addresses }: Network, address: string): boolean {
  const [ip = "", zone] = address.split("%");
  if (zone !== undefined) return addresses.some((it) => [name, `${it.scopeid}`].includes(zone));
  if (!isIP(ip)) return false;
  const subnets = new BlockList();
  for (const { address, cidr, family } of addresses) {
    if (cidr) subnets.addSubnet(address, Number(cidr.split("/")[1]), lowerCase(family));
  }
  return subnets.check(ip, isIP(ip) === 4 ? "ipv4" : "ipv6");
}

function lowerCase(family: Network["family"]): "ipv4" | "ipv6" {
  return family === "IPv4" ? "ipv4" : "ipv6";
}

/** `host` is as it stands in a URL, or as a socket gives it. */
export function isNearby(host: string): boolean {
  const address = host.replace(/^\[|\]$|^::ffff:(?=\d+\.)/g, "");
  if (host === "localhost" || (isIP(address) && isLoopback(address))) return true;
  return networks().some((network) => isOn(network, address));
}

/** A URL cannot say which interface a link-local IPv6 address belongs to. */
export function fitsInUrl(address: string): boolean {
  return !/^fe[89ab].:/i.test(address);
}

export function httpUrl(address: string, port: number): string {
  return `http://${isIP(address) === 6 ? `[${address}]` : address}:${port}`;
}

/** Containers' bridges and tunnels, which a phone in the same room cannot reach. */
const VIRTUAL = /^(docker|br-|virbr|vmnet|vboxnet|vEthernet|utun|tun|tailscale|wg)/;

/** Where other machines may reach this one, likeliest first. */
export function outwardAddresses(): string[] {
  const rank = ({ name, family }: Network) =>
    2 * Number(VIRTUAL.test(name)) + Number(family === "IPv6");
  return networks()
    .sort((a, b) => rank(a) - rank(b))
    .flatMap(({ addresses }) => addresses)
    .filter(({ internal, address }) => !internal && fitsInUrl(address))
    .map(({ address }) => address);
}
