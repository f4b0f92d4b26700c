import { checkNearby, type PairedDevice, parseRelay } from "../../../web/sdk/src/core.ts";
import type { GlobalOptions } from "../cli/options.ts";
import type { Reporter } from "../cli/reporter.ts";
import { startEmbeddedRelay } from "../sdk/embedded-relay.ts";

/** Runs `work` with the relay that is set, or else with one of our own that paired devices find. */
export async function withListenerRelay(
  { relay, via }: GlobalOptions,
  reporter: Reporter,
  work: (relay: string) => Promise<void>,
): Promise<void> {
  if (relay) return work(parseRelay(relay));
  checkNearby(via);
  const embedded = await startEmbeddedRelay("listener", reporter);
  await work(embedded.url).finally(embedded.close);
}

/** Says where a listener at `relay` waits besides. */
export function nameOtherRelays(devices: PairedDevice[], relay: string, reporter: Reporter): void {
  const [base] = parseRelay(relay).split("?");
  for (const { name, relay: url } of devices) {
    if (url === undefined || url === base) continue;
    reporter.status(`"${name}" is awaited at ${url} too, where it was paired.`);
  }
}
