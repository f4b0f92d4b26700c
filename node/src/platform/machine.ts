// What `doctor` asks about this machine. crates/core/command/src/machine.rs explains it.

import { findPeer } from "../native-program.ts";
import { load } from "./load.ts";
import { webRtcLoads } from "./webrtc.ts";

export const machine = {
  nodeVersion: process.versions.node,
  webRtcLoads,
  nativeOutput: (args: string[]) =>
    new Promise<string>((resolve) => {
      const limit = { killSignal: "SIGKILL", timeout: 20_000 } as const;
      load("node:child_process").execFile(findPeer(), args, limit, (_, output) => resolve(output));
    }),
};
