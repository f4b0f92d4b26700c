import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { roomLabel } from "../../../web/sdk/src/core.ts";
import { messageOf, SkyBridgeError } from "../../../web/sdk/src/errors.ts";
import { httpUrl, isNearby, outwardAddresses } from "../nearby/networks.ts";

export const PAGE_DIR = fileURLToPath(new URL("page", import.meta.url));

export interface EmbeddedRelay {
  /** The address for this process and for a browser on this machine. */
  url: string;
  /** The page's address for other machines, if this one is on a network. It leads on to HTTPS. */
  networkUrl: string | undefined;
  close(): Promise<void>;
}

/** The relay that runs when none is set, and announces one code or a listener's rooms. */
export async function startEmbeddedRelay(
  announced: "code" | "listener",
  reporter: { warn(message: string): void },
): Promise<EmbeddedRelay> {
  const [{ startRelay, HTTPS_QUERY }, { Announcer }] = await Promise.all([
    import("../../../relay/src/node/index.ts"),
    import("../nearby/announcer.ts"),
  ]);
  let number: number | undefined;
  const start = (host: string) =>
    startRelay({
      host,
      pageDir: PAGE_DIR,
      embedded: true,
      answersTo: isNearby,
      firstNumber: () => number,
      certificate: async () => (await import("../nearby/certificate.ts")).makeCertificate(),
    });
  const relay = await start("::")
    .catch(() => start("0.0.0.0"))
    .catch((thrown) => {
      const message = `Cannot start a relay here (${messageOf(thrown)}). Name one with --relay.`;
      throw new SkyBridgeError("relayUnreachable", message);
    });

  const labels = () => (announced === "listener" ? relay.namedRooms().map(roomLabel) : []);
  const announcer = new Announcer(relay.port, labels);
  if (announced === "code") number = await announcer.claimNumber();
  else await setImmediate();
  if (announcer.fault) {
    const advice = announced === "code" ? "The other side needs the whole link" : "Use --relay";
    reporter.warn(`Cannot announce on the local network (${announcer.fault}). ${advice}.`);
  }

  const [address] = outwardAddresses();
  return {
    url: relay.url,
    networkUrl: address && `${httpUrl(address, relay.port)}/${HTTPS_QUERY}`,
    close() {
      announcer.close();
      return relay.close();
    },
  };
}
