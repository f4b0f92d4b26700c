// Connections that make a pairing or rest on one.

import type { Connection } from "../connection.ts";
import type { Meeting, PairedDevice, PairingOutput } from "../core.ts";
import { SkyBridgeError } from "../errors.ts";
import { type Devices, toPairing } from "./devices.ts";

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
 * Pairs over a connection whose purpose is `pair`, once `devices.prepareIdentity` has run. `meet`
 * makes or enters the code. Neither side stores the pairing until `confirm` has agreed.
 */
export async function pair(
  connection: Connection,
  devices: Devices,
  meet: () => Promise<void> | void,
  confirm: (proposal: PairingProposal) => Promise<boolean> | boolean = () => true,
): Promise<Paired> {
  await devices.listWhole();
  let given: PairedDevice | undefined;
  let device: PairedDevice | undefined;
  let replaced = false;

  async function propose({ id, name, fingerprint }: PairedDevice): Promise<void> {
    const find = async () => (await devices.listWhole()).find((it) => it.device.id === id);
    if (!(await confirm({ name, fingerprint, knownAs: (await find())?.device.name }))) {
      throw new SkyBridgeError("declined", "The pairing was declined.");
    }
    // Read again, since a person may have taken minutes.
    const earlier = (await find())?.record;
    replaced = earlier !== undefined;
    feed({ type: "confirm", ...(earlier && { earlier }) });
  }

  async function store(output: PairingOutput): Promise<void> {
    if (output.type === "add") {
      device = await devices.add(output.record);
      feed({ type: "added" });
    } else if (output.type === "edit" && given) {
      device = (await devices.amend(given.id, output.edit)) ?? device;
    } else if (output.type === "remove" && given) {
      await devices.remove(given.id, output.fingerprint);
    }
  }

  const writes = new Writes(connection);
  const feed = connection.actAs(await devices.own(), (output) => {
    if (output.type !== "proposed") return writes.add(() => store(output));
    given = toPairing(output.record).device;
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

export interface DeviceMeeting {
  /** Starts looking for the device. */
  meet(): void;
  /** Resolves when the connection has closed and what it learnt is stored. It never rejects. */
  settled: Promise<void>;
}

/** Readies a connection to call a paired device, named or by its ID. */
export function callDevice(
  connection: Connection,
  devices: Devices,
  { name, relay }: { name: string; relay: string },
): Promise<DeviceMeeting> {
  return follow(connection, devices, name, (record) => ({ type: "call", relay, record }));
}

/** Readies a connection to take a call. Unless it is `attended`, the caller needs a grant. */
export function answerCall(
  connection: Connection,
  devices: Devices,
  { device, relay, ticket, attended = false }: Call & { attended?: boolean },
): Promise<DeviceMeeting> {
  return follow(connection, devices, device.id, (record) => {
    return { type: "answer", relay, record, ticket, attended };
  });
}

/** Keeps a connection and the stored record in step, in both directions, until it closes. */
async function follow(
  connection: Connection,
  devices: Devices,
  name: string,
  meeting: (record: Uint8Array) => Meeting,
): Promise<DeviceMeeting> {
  const { device, record } = await devices.find(name);
  const writes = new Writes(connection);

  async function reread(): Promise<void> {
    const { pairings } = await devices.list();
    const record = pairings.find((pairing) => pairing.device.id === device.id)?.record;
    feed({ type: "changed", ...(record && { record }) });
  }

  const feed = connection.actAs(await devices.own(), (output) => {
    if (output.type === "edit") writes.add(() => devices.amend(device.id, output.edit));
  });
  const check = () => void reread().catch((thrown) => connection.abort(thrown));
  const stopWatching = devices.storage.watch(check);
  const settle = () => {
    stopWatching();
    return writes.done;
  };
  return {
    meet() {
      connection.meet(meeting(record));
      check();
    },
    settled: connection.closed.then(settle, settle),
  };
}
