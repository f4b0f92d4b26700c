// The Node end of the SDK.

import { dialCircuit } from "../../../web/sdk/src/circuits/index.ts";
import { loadCore } from "../../../web/sdk/src/core.ts";
import type { Platform } from "../../../web/sdk/src/platform.ts";
import { cipher } from "./cipher.ts";
import { circuitHost } from "./circuits.ts";
import { readModule } from "./modules.ts";
import { provider } from "./provider.ts";
import type { RouteOptions } from "./route.ts";
import { dialRelay } from "./socket.ts";
import { tcp } from "./tcp.ts";
import { dialRtc, hasWebRtc } from "./webrtc.ts";

let loading: Promise<void> | undefined;

export function loadNodeCore(): Promise<void> {
  loading ??= loadCore(() => readModule("core_bg.wasm"));
  return loading;
}

export function nodePlatform(route: RouteOptions & { home?: string | undefined } = {}): Platform {
  return {
    cipher,
    dialRelay: (url, listener) => dialRelay(url, listener, route),
    dialCircuit: (request, listener) => dialCircuit(circuitHost(route), request, listener),
    provider,
    tcp,
    ...(hasWebRtc() && { dialRtc }),
  };
}
