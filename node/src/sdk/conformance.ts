// Fails `tsc` when Node's entry and the committed API drift apart. Nothing imports it.

import type * as api from "../../../web/sdk/api/index.js";
import type { Assert, Implements } from "../../../web/sdk/platform.ts";
import type * as node from "./index.ts";

export type Check = Assert<Implements<typeof node, typeof api>>;
