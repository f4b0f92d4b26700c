import { randomFillSync } from "node:crypto";
import { homedir, hostname, userInfo } from "node:os";
import { hasLostBytes } from "../files/paths.ts";
import { provider } from "./provider.ts";

const RUST_NAMES: Record<string, string> = { darwin: "macos", win32: "windows" };

export const runtime = {
  os: RUST_NAMES[process.platform] ?? process.platform,
  provider,
  setTimeout: (done: () => void, millis: number) => setTimeout(done, millis),
  seed: () => randomFillSync(new Uint8Array(32)),
  variables: () =>
    Object.entries(process.env).map(([name, value = ""]) => [
      name,
      hasLostBytes(value, "environ") ? undefined : value,
    ]),
  variable: (name: string) => process.env[name],
  userFolder: () => homedir() || userInfo().homedir,
  hostName: hostname,
};
