// Opens a connection from Node, and finds the relay on which it meets the peer.

import { hostname } from "node:os";
import { Connection } from "../../../web/sdk/src/connection.ts";
import type * as core from "../../../web/sdk/src/core.ts";
import {
  checkNearby,
  parseInvitation,
  parseRelay,
  searchForCode,
} from "../../../web/sdk/src/core.ts";
import { callDevice } from "../../../web/sdk/src/devices/index.ts";
import type { Call } from "../../../web/sdk/src/library/call.ts";
import { chooseRelay, connectionOptions } from "../../../web/sdk/src/settings.ts";
import { openAudit, openDevices } from "../home/index.ts";
import { nodePlatform } from "../platform/index.ts";
import { routeTo } from "../platform/route.ts";
import { type EmbeddedRelay, startEmbeddedRelay } from "./embedded-relay.ts";

const NO_WEBRTC =
  "WebRTC is not available, as node-datachannel is not installed. " +
  "Data takes direct TCP or the relay instead.";

export interface Attempt {
  connection: Connection;
  /** Calls the device, joins by the code or makes a code, on a relay of our own if none is set. */
  meet(): Promise<void> | void;
}

/**
 * Runs `work`, which starts a service, meets the peer and waits for `connection.closed`. Whatever
 * it throws is also told to the peer.
 */
export async function openConnection<Result>(
  call: Call,
  purposes: core.Purpose[],
  work: (attempt: Attempt) => Promise<Result>,
): Promise<Result> {
  const { settings, signal, tell } = call;
  const relay = settings.relay ? parseRelay(settings.relay) : undefined;
  // A bad proxy variable or CA file is a mistake of use, not a relay that is out of reach.
  if (relay) routeTo(new URL(relay.replace("http", "ws")), settings);
  const warn = (message: string) => tell({ type: "warning", message });
  let embedded: EmbeddedRelay | undefined;
  let settled: Promise<void> | undefined;
  let hasEnded = false;

  const platform = nodePlatform(settings);
  const wantsWebRtc = !settings.path && !settings.via && !purposes.includes("pair");
  const connection = new Connection(platform, {
    ...connectionOptions(settings, purposes, hostname()),
    audit: openAudit(settings, { warn }),
    signal,
    onEvent(event) {
      if (event.type === "code" && embedded) {
        const { url, networkUrl } = embedded;
        tell({
          ...event,
          nearby: { link: networkUrl && event.link.replace(`${url}/`, networkUrl) },
        });
      } else {
        tell(event);
      }
      if (event.type === "connected" && wantsWebRtc && !platform.dialRtc) warn(NO_WEBRTC);
    },
  });

  async function offerCode(): Promise<void> {
    if (relay) return connection.meet({ type: "newCode", relay, page: settings.page });
    checkNearby(settings.via);
    embedded = await startEmbeddedRelay("code", { warn });
    if (hasEnded) await embedded.close();
    else connection.meet({ type: "newCode", relay: embedded.url });
  }

  async function join(code: string): Promise<void> {
    const { number, relay: named } = parseInvitation(code);
    const known = chooseRelay({ ...settings, relay }, named);
    const found = known ?? (await findNearby(searchForCode(number), call));
    connection.meet({ type: "code", relay: found, code });
  }

  async function readyToCall(name: string): Promise<() => void> {
    const devices = openDevices(settings);
    const staysNearby = !settings.relayIsStored;
    const found = relay ?? (await findDevice(await devices.whereabouts(name, staysNearby), call));
    const meeting = await callDevice(connection, devices, { name, relay: found });
    settled = meeting.settled;
    return meeting.meet;
  }

  try {
    const { code, to } = settings;
    const byCode = code === undefined ? offerCode : () => join(code);
    return await work({ connection, meet: to === undefined ? byCode : await readyToCall(to) });
  } catch (thrown) {
    connection.abort(thrown);
    await connection.closed.catch(() => {});
    throw thrown;
  } finally {
    hasEnded = true;
    await Promise.all([settled, embedded?.close()]);
  }
}

async function findDevice({ searches, relay }: core.Whereabouts, call: Call): Promise<string> {
  let missed: unknown;
  for (const search of searches) {
    try {
      return await findNearby(search, call);
    } catch (thrown) {
      call.signal.throwIfAborted();
      missed = thrown;
    }
  }
  if (relay === undefined) throw missed;
  return relay;
}

/** The address of the embedded relay that answers on the local network. */
async function findNearby(search: core.NearbySearch, { settings, signal }: Call): Promise<string> {
  checkNearby(settings.via);
  return (await import("../nearby/search.ts")).findRelay(search, signal);
}
