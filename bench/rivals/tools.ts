// The transfer tools that are compared, each with the servers that it needs on this machine.

import { join } from "node:path";
import { installFromConda, installOnce } from "../../scripts/lib/cache.mjs";
import { run } from "../../scripts/lib/programs.mjs";
import { NATIVE, NODE } from "../lib/program.ts";

const CROC = "croc=10.4.4";
const WORMHOLE = [
  "magic-wormhole==0.24.0",
  "magic-wormhole-mailbox-server==0.8.0",
  "magic-wormhole-transit-relay==0.5.0",
];

export interface Tool {
  /** Each is ready once its port answers. */
  servers: { command: string[]; port: number }[];
  /** `code` finds the code in what it prints. Without a sender, the code is the path. */
  sender?: { command(path: string, isFolder: boolean): string[]; code: RegExp };
  /** Saves in the working folder. */
  receive(code: string): { command: string[]; env?: Record<string, string> };
}

export async function installCroc(): Promise<string> {
  const [folder = ""] = await installFromConda(CROC.replace("=", "-"), [CROC]);
  return join(folder, "croc");
}

/** Gives the folder that holds its programs. */
export async function installWormhole(): Promise<string> {
  const folder = await installOnce("wormhole-0.24.0", async (prefix) => {
    await run("python3", ["-m", "venv", prefix]);
    await run(join(prefix, "bin/pip"), ["install", "--quiet", ...WORMHOLE]);
  });
  return join(folder, "bin");
}

export function skybridge(runtime: "Node" | "native", port: number): Tool {
  const program = [...(runtime === "Node" ? NODE : NATIVE), "--relay", `http://127.0.0.1:${port}`];
  return {
    servers: [{ command: [...NODE, "relay", "--port", String(port)], port }],
    sender: { command: (path) => [...program, "send", path], code: /\b\d+(-[a-z]+){3}(?=\s)/ },
    receive: (code) => ({ command: [...program, "receive", "--yes", code] }),
  };
}

/** Its quickest flags: random bytes do not compress, and it sends a folder file by file. */
export function croc(program: string): Tool {
  const flags = ["--relay", "127.0.0.1:9009", "--no-compress", "--ignore-stdin", "--yes"];
  return {
    servers: [{ command: [program, "relay"], port: 9009 }],
    sender: {
      command: (path, isFolder) => [
        ...[program, ...flags, "send", "--no-local"],
        ...(isFolder ? ["--zip", path] : [path]),
      ],
      code: /(?<=Code is: )\S+(?=\s)/,
    },
    receive: (code) => ({ command: [program, ...flags], env: { CROC_SECRET: code } }),
  };
}

/** It connects directly, and keeps its transit relay in reserve. */
export function wormhole(folder: string): Tool {
  const twist = (plugin: string, port: number) => ({
    command: [join(folder, "twist"), plugin, `--port=tcp:${port}:interface=127.0.0.1`],
    port,
  });
  const program = [
    join(folder, "wormhole"),
    ...["--relay-url", "ws://127.0.0.1:4000/v1", "--transit-helper", "tcp:127.0.0.1:4001"],
  ];
  return {
    servers: [twist("wormhole-mailbox", 4000), twist("transitrelay", 4001)],
    sender: {
      command: (path) => [...program, "send", "--hide-progress", "--no-qr", path],
      code: /(?<=code is: )\S+(?=\s)/,
    },
    receive: (code) => ({
      command: [...program, "receive", "--hide-progress", "--accept-file", code],
    }),
  };
}
