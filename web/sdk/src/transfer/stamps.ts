import type { FileStamp } from "../core.ts";

/** Whether a file that had the stamp `then`, and has `now`, is unchanged. */
export function stillHolds(then: FileStamp, now: FileStamp): boolean {
  const isUnrevised = then.revision === undefined || then.revision === now.revision;
  return then.size === now.size && then.modified === now.modified && isUnrevised;
}
