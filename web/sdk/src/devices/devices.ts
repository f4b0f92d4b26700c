// This device's identity and its paired devices, over any storage.

import * as wasm from "../../wasm/core.js";
import type { AuditLog } from "../audit.ts";
import { checked, type DeviceEdit, type OwnDevice, type PairedDevice } from "../core.ts";
import { SkyBridgeError, toSkyBridgeError } from "../errors.ts";
import type { DeviceStorage, Stored, StoredPairing } from "./storage.ts";

export interface Pairing {
  device: PairedDevice;
  /** Holds the pair secret. */
  record: Uint8Array;
}

export interface PairingList {
  /** Oldest first. */
  pairings: Pairing[];
  /** One for each record that is damaged or from a later version. */
  problems: SkyBridgeError[];
}

export class Devices {
  readonly storage: DeviceStorage;
  #own: { identity: Uint8Array; device: OwnDevice } | undefined;

  readonly #audit: (() => AuditLog) | undefined;

  /** `audit` gives the log that records revoking, grants and floor resets. */
  constructor(storage: DeviceStorage, audit?: () => AuditLog) {
    this.storage = storage;
    this.#audit = audit;
  }

  /** As peers know this device, or `undefined` before it has an identity. */
  async ownName(): Promise<string | undefined> {
    const stored = await this.storage.readIdentity();
    return stored && open(stored, wasm.identityName);
  }

  /** Makes the identity if there is none. It is called `name`, or at first `defaultName`. */
  async prepareIdentity(defaultName: string, name?: string): Promise<void> {
    await this.storage.updateIdentity((stored) => {
      if (stored) open(stored, wasm.identityName);
      const seed = crypto.getRandomValues(new Uint8Array(32));
      const identity = stored?.bytes ?? wasm.newIdentity(defaultName, seed);
      return name === undefined ? identity : checked(wasm.renameIdentity)(identity, name);
    });
  }

  /** The same object while the stored identity is the same, so that connections share it. */
  async own(): Promise<OwnDevice> {
    const stored = this.#needed(await this.storage.readIdentity());
    if (!this.#own || !areEqual(this.#own.identity, stored.bytes)) {
      const { proof } = stored;
      const device = open(stored, (it) => new wasm.OwnDevice(it, proof?.publicKey, proof?.sign));
      this.#own = { identity: stored.bytes, device };
    }
    return this.#own.device;
  }

  async list(): Promise<PairingList> {
    return parse(await this.storage.readPairings());
  }

  /** Throws if any record cannot be read. */
  async listWhole(): Promise<Pairing[]> {
    return whole(await this.list());
  }

  /** By name or by ID. */
  async find(name: string): Promise<Pairing> {
    return toPairing(lookUp(await this.list(), (records) => wasm.findDevice(records, name)));
  }

  async edit(name: string, edit: DeviceEdit): Promise<PairedDevice> {
    // Looked up first, so that a slip of the hand makes no folder and takes no lock.
    let { device, record } = await this.find(name);
    await this.storage.updatePairings((stored) => {
      const bytes = lookUp(parse(stored), (records) => wasm.editDevice(records, device.id, edit));
      ({ device, record } = toPairing(bytes));
      return { id: device.id, bytes };
    });
    await this.#recordChange(record, edit);
    return device;
  }

  async revoke(name: string): Promise<PairedDevice> {
    const { device, record } = await this.find(name);
    await this.storage.updatePairings(() => ({ id: device.id, bytes: undefined }));
    await this.#recordChange(record, undefined);
    return device;
  }

  /** Stores a record that a connection has just made. */
  async add(record: Uint8Array): Promise<PairedDevice> {
    let { device } = toPairing(record);
    await this.storage.updatePairings((stored) => {
      const bytes = checked(wasm.admitDevice)(recordsOf(whole(parse(stored))), record);
      ({ device } = toPairing(bytes));
      return { id: device.id, bytes };
    });
    return device;
  }

  /** A connection's edit. It does nothing if the device has been revoked, or is not stored yet. */
  async amend(id: string, edit: DeviceEdit): Promise<PairedDevice | undefined> {
    try {
      return await this.edit(id, edit);
    } catch (thrown) {
      if (toSkyBridgeError(thrown).code === "unknownDevice") return undefined;
      throw thrown;
    }
  }

  /** Takes back a new pairing. */
  remove(id: string, fingerprint: string): Promise<void> {
    return this.storage.updatePairings((stored) => {
      const found = parse(stored).pairings.find((it) => it.device.id === id);
      return found && { id, bytes: wasm.withoutPairing(found.record, fingerprint) };
    });
  }

  /** How to find a relay at which to call a device, when none is set. */
  async whereabouts(name: string): Promise<wasm.Whereabouts> {
    return wasm.whereabouts((await this.find(name)).record, Date.now());
  }

  async #recordChange(record: Uint8Array, edit: DeviceEdit | undefined): Promise<void> {
    const event = wasm.changeEvent(Date.now(), record, edit);
    if (!event) return;
    this.#audit?.().record(event);
    await this.#audit?.().settled();
  }

  #needed<Identity>(stored: Identity | undefined): Identity {
    if (stored) return stored;
    const message =
      `${this.storage.identityPlace}: This device's identity is missing, and its pairings ` +
      "need it. Restore it from a backup, or revoke them and pair again.";
    throw new SkyBridgeError("storage", message);
  }
}

function parse(stored: StoredPairing[]): PairingList {
  const list: PairingList = { pairings: [], problems: [] };
  for (const item of stored) {
    try {
      const pairing = open(item, toPairing);
      // Revoking removes a record by its ID, so a copy under another would outlive it.
      if (pairing.device.id !== item.id) {
        const message = `${item.place}: This is another device's record. Move it away.`;
        throw new SkyBridgeError("storage", message);
      }
      list.pairings.push(pairing);
    } catch (thrown) {
      list.problems.push(toSkyBridgeError(thrown));
    }
  }
  list.pairings.sort((a, b) => a.device.pairedAt - b.device.pairedAt);
  return list;
}

function whole({ pairings, problems }: PairingList): Pairing[] {
  if (problems[0]) throw problems[0];
  return pairings;
}

/** A device that is not found may be in a record that cannot be read. */
function lookUp(list: PairingList, search: (records: Uint8Array[]) => Uint8Array): Uint8Array {
  try {
    return search(recordsOf(list.pairings));
  } catch (thrown) {
    const error = toSkyBridgeError(thrown);
    throw (error.code === "unknownDevice" && list.problems[0]) || error;
  }
}

function open<Value>({ place, bytes }: Stored, decode: (bytes: Uint8Array) => Value): Value {
  try {
    return decode(bytes);
  } catch (thrown) {
    const { code, message } = toSkyBridgeError(thrown);
    throw new SkyBridgeError(code, `${place}: ${message}`);
  }
}

export function toPairing(record: Uint8Array): Pairing {
  return { device: wasm.describeDevice(record), record };
}

function recordsOf(pairings: Pairing[]): Uint8Array[] {
  return pairings.map(({ record }) => record);
}

function areEqual(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}
