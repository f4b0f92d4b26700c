// The line from a router to the Internet. A long one runs through wirefilter, since not every
// kernel has netem.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { until } from "../lib/wait.ts";
import type { Internet } from "./internet.ts";
import type { Namespace } from "./namespace.ts";

export const LINE_TOOLS = ["vde_switch", "wirefilter"];

export interface Line {
  roundTripMs: number;
  /** Of the packets each way. */
  lossPercent?: number;
  /** Each way, behind a queue of 200 ms, as in a home router. */
  megabits?: number;
}

/** Joins a new device `port` of the Internet to a new device `wan` of the router. */
export async function layLine(
  internet: Internet,
  port: string,
  router: Namespace,
  line: Line = { roundTripMs: 0 },
): Promise<void> {
  const { core } = internet;
  if (line.roundTripMs > 0) await delay(internet, port, router, line.roundTripMs);
  else await core.shell(`ip link add ${port} type veth peer name wan netns ${router.id}`);

  if (line.megabits) {
    const limit = (device: string) =>
      `tc qdisc add dev ${device} root tbf rate ${line.megabits}mbit burst 8k latency 200ms`;
    await Promise.all([core.shell(limit(port)), router.shell(limit("wan"))]);
  }
  if (!line.lossPercent) return;
  // On leaving the line, where large TCP segments have been cut into packets.
  const lose = (device: string) => `nft 'table inet ${device} { chain lose {
    type filter hook prerouting priority -300
    iifname ${device} numgen random mod 10000 < ${Math.round((line.lossPercent ?? 0) * 100)} drop
  }; }'`;
  await Promise.all([core.shell(lose(port)), router.shell(lose("wan"))]);
}

async function delay({ core, dir }: Internet, port: string, router: Namespace, roundTrip: number) {
  // The default queues are short enough to lose packets of their own.
  const far = `${port}far`;
  await core.shell(`
    echo 4096 > /proc/sys/net/unix/max_dgram_qlen
    for tap in ${port} ${far}; do
      ip tuntap add $tap mode tap
      ip link set $tap txqueuelen 8192 up
    done
  `);
  const hub = join(dir, port);
  core.start(["vde_switch", "--hub", "--tap", port, "--sock", hub]).stdout.resume();
  await until("the hub is up", () => existsSync(join(hub, "ctl")));
  core.start(["wirefilter", "-v", `${hub}:tap://${far}`, "-d", `${roundTrip / 2}`]);
  const isAttached = () => core.shell(`ip link show ${far} | grep -q LOWER_UP`).then(() => true);
  await until("the delay is in place", () => isAttached().catch(() => false));
  await core.shell(`ip link set ${far} netns ${router.id} name wan`);
}
