import { getSystemErrorMap } from "node:util";
import { inert } from "../../../web/sdk/src/core.ts";
import { messageOf, SkyBridgeError } from "../../../web/sdk/src/errors.ts";

export function errorCode(thrown: unknown): string | undefined {
  return (thrown as NodeJS.ErrnoException | undefined)?.code;
}

/** Such as "permission denied". Node's own message would tell the peer our absolute paths. */
export function reason(thrown: unknown): string {
  if (errorCode(thrown) === "EPIPE") return "the program that was reading it has stopped";
  const errno = (thrown as NodeJS.ErrnoException | undefined)?.errno;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? messageOf(thrown);
}

/** The disk cannot hold such a name. */
export function isRefusedName(thrown: unknown): boolean {
  return ["EINVAL", "EILSEQ"].includes(errorCode(thrown) ?? "");
}

/** Linux's EDQUOT, for which libuv has no name. */
const OVER_QUOTA = -122;

export function storageError(what: string, thrown: unknown): SkyBridgeError {
  if (thrown instanceof SkyBridgeError) return thrown;
  const { code, errno } = thrown as NodeJS.ErrnoException;
  if (code === "ENOSPC" || code === "EDQUOT" || errno === OVER_QUOTA) {
    const message = "The receiver's disk is full. Make room and send again to move the rest.";
    return new SkyBridgeError("diskFull", message, { cause: thrown });
  }
  if (code === "ENAMETOOLONG") {
    const message =
      "A name or path is too long for the receiver's folder. " +
      "Receive into a folder with a shorter path, or send an archive.";
    return new SkyBridgeError("storage", message, { cause: thrown });
  }
  const message = `The receiver cannot ${inert(what)}: ${inert(reason(thrown))}.`;
  return new SkyBridgeError("storage", message, { cause: thrown });
}
