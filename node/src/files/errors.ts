import { getSystemErrorMap } from "node:util";
import { messageOf, SkyBridgeError, toSkyBridgeError } from "../../../web/sdk/platform.ts";
import { storageFailure } from "../module.ts";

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
  const error = { code: errno === OVER_QUOTA ? "EDQUOT" : code, message: reason(thrown) };
  return toSkyBridgeError(storageFailure(what, error));
}
