import { homedir, userInfo } from "node:os";
import { isAbsolute, join } from "node:path";
import { inert } from "../../../web/sdk/src/core.ts";
import { SkyBridgeError } from "../../../web/sdk/src/errors.ts";
import { reason } from "../files/errors.ts";
import { systemPath } from "../files/paths.ts";

/** `--home`, or else the platform's usual folder. Nothing is made here. */
export function homeFolder({ home }: { home?: string | undefined }): string {
  const folder = findHome({ home });
  if (folder === undefined) throw noHome();
  return folder;
}

export function noHome(): SkyBridgeError {
  return new SkyBridgeError("storage", "This user has no home. Name a folder with --home.");
}

/** A user with no home, as in many containers, can still use a code. */
export function findHome({ home }: { home?: string | undefined }): string | undefined {
  if (home) return systemPath(home);
  const { LOCALAPPDATA, XDG_CONFIG_HOME } = process.env;
  switch (process.platform) {
    case "win32":
      return LOCALAPPDATA ? join(LOCALAPPDATA, "skybridge") : inUserFolder("AppData/Local");
    case "darwin":
      return inUserFolder("Library/Application Support");
    default: {
      const isSet = XDG_CONFIG_HOME && isAbsolute(XDG_CONFIG_HOME);
      return isSet ? join(systemPath(XDG_CONFIG_HOME), "skybridge") : inUserFolder(".config");
    }
  }
}

function inUserFolder(path: string): string | undefined {
  let folder: string;
  try {
    // An empty HOME must not put keys in the working folder.
    folder = homedir() || userInfo().homedir;
  } catch {
    return undefined;
  }
  return isAbsolute(folder) ? join(systemPath(folder), path, "skybridge") : undefined;
}

export function homeError(verb: "read" | "write", path: string, thrown: unknown): SkyBridgeError {
  if (thrown instanceof SkyBridgeError) return thrown;
  const message = `Cannot ${verb} ${path}: ${reason(thrown)}. Mend that, or choose another --home.`;
  return new SkyBridgeError("storage", inert(message), { cause: thrown });
}
