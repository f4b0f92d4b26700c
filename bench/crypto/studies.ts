// The studies of `crates/testing/lab/src/studies`, which documents their arguments.

import type { SuiteListing } from "../../web/sdk/src/core.ts";
import type { Samples } from "../lib/measure.ts";
import type { Native } from "./runtimes.ts";

/** Mean milliseconds. */
export interface Sides {
  initiator: number;
  responder: number;
}

/** One handshake's frames, in hexadecimal, and the bytes of the suite's own messages. */
export interface Frames {
  initiator: string[];
  responder: string[];
  bytes: number;
}

interface Results {
  catalogue: SuiteListing[];
  connect: (number | null)[];
  frames: Frames[];
  noise: Sides & { messages: number[] };
  pad: number[];
  route: number[];
  seal: number;
  select: number;
  sides: Sides;
  transfer: { time: number; records: number[] };
}

export async function study<Name extends keyof Results>(
  native: Native,
  name: Name,
  ...fields: (string | number)[]
): Promise<Results[Name]> {
  return JSON.parse(await native.ask("study", name, ...fields));
}

/** GB/s of sealing records of `size` bytes, over about `bytes` in all. */
export async function sealRate(native: Native, cipher: string, size: number, bytes: number) {
  const count = Math.ceil(bytes / size);
  return (size * count) / (await study(native, "seal", cipher, size, count)) / 1e6;
}

/** A table's row of single figures. One that is undefined is left out. */
export function figures(row: Record<string, number | undefined>): Samples {
  const given = Object.entries(row).flatMap(([name, it]) =>
    it === undefined ? [] : [[name, [it]]],
  );
  return Object.fromEntries(given);
}
