import { createRequire } from "node:module";

interface Modules {
  "node:child_process": typeof import("node:child_process");
  "node:dgram": typeof import("node:dgram");
  "node:dns/promises": typeof import("node:dns/promises");
  "node:http": typeof import("node:http");
  "node:tls": typeof import("node:tls");
  ws: typeof import("ws");
}

/** For modules that would slow down every start, though many runs never use them. */
export const load: <Name extends keyof Modules>(name: Name) => Modules[Name] = createRequire(
  import.meta.url,
);
