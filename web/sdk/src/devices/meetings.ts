// Connections that make a pairing or rest on one.

import * as wasm from "../../wasm/core.js";
import { watchChanges } from "../browser/device-storage.ts";
import type { Connection } from "../connection.ts";
import type { DeviceEdit, Meeting, PairedDevice, PairingOutput } from "../core.ts";
import { SkyBridgeError, toSkyBridgeError } from "../errors.ts";
import { ownDevice, readPairings, updatePairings } from "./devices.ts";

/** Who would be paired. */
export interface PairingProposal {
  /** What the device calls itself. */
  name: string;
  fingerprint: string;
  /** Its name here, if it is paired already. Pairing again drops its grants. */
  knownAs: string | undefined;
}

export interface Paired {
  device: PairedDevice;
  /** The name that the device gave, where another device has it already. */
  takenName: string | undefined;
  /** The name that the device gave, where it keeps another from an earlier pairing. */
  calledItself: string | undefined;
  /** Whether it took the place of an earlier pairing with the same identity. */
  replaced: boolean;
}

/**
 * Pairs over a connection whose purpose is `pair`, once `prepareIdentity` has run. `meet`
 * makes or enters the code. Neither side stores the pairing until `confirm` has agreed.
 */
export async function pair(
  connection: Connection,
  meet: () => Promise<void> | void,
  confirm: (proposal: PairingProposal) => Promise<boolean> | boolean = () => true,
): Promise<Paired> {
  await readPairings(listWhole);
  let given: PairedDevice | undefined;
  let device: PairedDevice | undefined;
  let replaced = false;

  async function propose({ id, name, fingerprint }: PairedDevice): Promise<void> {
    const knownAs = (await readPairings(listWhole)).find((it) => it.id === id)?.name;
    if (!(await confirm({ name, fingerprint, knownAs }))) {
      throw new SkyBridgeError("declined", "The pairing was declined.");
    }
    // Read again, since a person may have taken minutes.
    const earlier = await readPairings((stored) => recordOf(stored, id, listWhole(stored)));
    replaced = earlier !== undefined;
    feed({ type: "confirm", ...(earlier && { earlier }) });
  }

  async function store(output: PairingOutput): Promise<void> {
    if (output.type === "add") {
      device = await updatePairings((stored) => wasm.addDevice(stored, output.record));
      feed({ type: "added" });
    } else if (output.type === "edit" && given) {
      device = (await amend(given.id, output.edit)) ?? device;
    } else if (output.type === "remove" && given) {
      const { id } = given;
      await updatePairings((stored) => wasm.removePairing(stored, id, output.fingerprint));
    }
  }

  const writes = new Writes(connection);
  const feed = connection.actAs(await ownDevice(), (output) => {
    if (output.type !== "proposed") return writes.add(() => store(output));
    given = wasm.describeDevice(output.record);
    propose(given).catch((thrown) => connection.abort(thrown));
  });
  await meet();
  await connection.closed.finally(() => writes.done);
  if (writes.fault) throw writes.fault;
  if (!device || !given) throw new Error("a pairing ended with nothing stored");
  const otherName = device.name === given.name ? undefined : given.name;
  const [takenName, calledItself] = replaced ? [undefined, otherName] : [otherName, undefined];
  return { device, takenName, calledItself, replaced };
}

/** Throws if any record cannot be read. */
function listWhole(stored: Map<string, unknown>): PairedDevice[] {
  const [devices, [problem]] = wasm.listDevices(stored);
  if (problem) throw problem;
  return devices;
}

function recordOf(stored: Map<string, unknown>, id: string, devices: PairedDevice[]) {
  return devices.some((it) => it.id === id) ? wasm.findDevice(stored, id) : undefined;
}

/** A connection's edit. It does nothing if the device has been revoked, or is not stored yet. */
async function amend(id: string, edit: DeviceEdit): Promise<PairedDevice | undefined> {
  try {
    return await updatePairings((stored) => wasm.editDevice(stored, id, edit, Date.now())[0]);
  } catch (thrown) {
    if (toSkyBridgeError(thrown).code === "unknownDevice") return undefined;
    throw thrown;
  }
}

/** Runs a connection's writes one after another. One that fails aborts the connection. */
class Writes {
  /** It never rejects. */
  done = Promise.resolve();
  fault: unknown;
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  add(write: () => Promise<unknown>): void {
    this.done = this.done.then(write).then(
      () => {},
      (thrown) => {
        this.fault ??= thrown;
        this.#connection.abort(thrown);
      },
    );
  }
}

/** A call that a listener has heard. */
export interface Call {
  device: PairedDevice;
  relay: string;
  ticket: string;
}

/** Readies a connection to call a paired device, by its name or ID. Gives the way to start. */
export function callDevice(connection: Connection, name: string, relay: string) {
  return follow(connection, name, (record) => ({ type: "call", relay, record }));
}

/** The same, to take a call. Unless it is `attended`, the caller needs a grant. */
export function answerCall(connection: Connection, call: Call & { attended?: boolean }) {
  const { device, relay, ticket, attended = false } = call;
  return follow(connection, device.id, (record) => {
    return { type: "answer", relay, record, ticket, attended };
  });
}

/** Keeps a connection and the stored record in step, in both directions, until it closes. */
async function follow(
  connection: Connection,
  name: string,
  meeting: (record: Uint8Array) => Meeting,
): Promise<() => void> {
  const record = await readPairings((stored) => wasm.findDevice(stored, name));
  const { id } = wasm.describeDevice(record);
  const writes = new Writes(connection);
  const feed = connection.actAs(await ownDevice(), (output) => {
    if (output.type === "edit") writes.add(() => amend(id, output.edit));
  });
  const check = () =>
    void readPairings((stored) => recordOf(stored, id, wasm.listDevices(stored)[0])).then(
      (record) => feed({ type: "changed", ...(record && { record }) }),
      (thrown) => connection.abort(thrown),
    );
  const stopWatching = watchChanges(check);
  connection.closed.then(stopWatching, stopWatching);
  return () => {
    connection.meet(meeting(record));
    check();
  };
}
