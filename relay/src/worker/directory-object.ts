// A list of hops is too long for a variable and is renewed too often for a deployment, so the
// operator uploads it.

import { DurableObject } from "cloudflare:workers";
import { type DirectoryCalls, type Env, routerOf } from "./env.ts";
import type { Request } from "./rules.ts";

/** The list carries its own version. */
const KEY = "list";

export class DirectoryObject extends DurableObject<Env> implements DirectoryCalls {
  readonly #router = routerOf(this.env);

  /** Counts the request, which only one object can. It is one call, since each is billed. */
  async ask(request: Request): ReturnType<DirectoryCalls["ask"]> {
    const route = this.#router.route(request, Date.now());
    return {
      route,
      list: route.type === "directory" ? await this.ctx.storage.get(KEY) : undefined,
    };
  }

  write(list: string): Promise<void> {
    return this.ctx.storage.put(KEY, list);
  }
}
