// The Worker's side of paired devices. Keys and records never reach the window.

import { Connection } from "../../connection.ts";
import type { DeviceEdit } from "../../core.ts";
import { type Call, Devices, listen } from "../../devices/index.ts";
import { toSkyBridgeError } from "../../errors.ts";
import type { Platform } from "../../platform.ts";
import { connectionOptions } from "../../settings.ts";
import { BrowserStorage } from "../device-storage.ts";
import type { DeviceList, ListenEvent, ListenRequest } from "../messages.ts";
import { auditLog } from "./audit.ts";

const storage = new BrowserStorage();
export const devices = new Devices(storage, auditLog);

export const devicesApi = {
  async listDevices(): Promise<DeviceList> {
    const list: DeviceList = { devices: [], problem: undefined };
    try {
      const { pairings, problems } = await devices.list();
      list.devices = pairings.map(({ device }) => device);
      list.problem = problems[0]?.message;
      if (pairings.length > 0) await devices.own();
      else await devices.ownName();
    } catch (thrown) {
      list.problem = toSkyBridgeError(thrown).message;
    }
    return list;
  },
  editDevice: (id: string, edit: DeviceEdit) => devices.edit(id, edit),
  revokeDevice: (id: string) => devices.revoke(id),
  eraseDevices: () => storage.erase(),
};

/** Reports calls on `port`. A `Call` sent back ends that call, and `null` stops the listening. */
export async function listenForDevices(
  platform: Platform,
  settings: ListenRequest,
  port: MessagePort,
): Promise<void> {
  const tell = (event: ListenEvent) => port.postMessage(event);
  const stop = new AbortController();
  const openCalls = new Map<string, () => void>();
  port.onmessage = ({ data }: MessageEvent<Call | null>) => {
    if (!data) return stop.abort();
    openCalls.get(data.ticket)?.();
    openCalls.delete(data.ticket);
  };

  await listen(devices, {
    relay: settings.relay,
    signal: stop.signal,
    async withConnection(work) {
      const options = connectionOptions(settings, ["receive"], location.hostname);
      const connection = new Connection(platform, options);
      await work(connection).finally(() => connection.abort(undefined));
    },
    onCall: (call) =>
      new Promise((resolve) => {
        openCalls.set(call.ticket, resolve);
        tell({ type: "call", call });
      }),
    onListening: () => tell({ type: "listening" }),
    onTrouble({ code, message }) {
      // The list of devices shows what is wrong with the storage.
      if (code !== "storage") tell({ type: "trouble", message });
    },
  }).catch((thrown) => tell({ type: "trouble", message: toSkyBridgeError(thrown).message }));
}
