// A list of hops is too long for a variable and is renewed too often for a deployment, so the
// operator uploads it.

import { DurableObject } from "cloudflare:workers";
import { type DirectoryCalls, type Env, settingsOf } from "./env.ts";
import { DirectoryLimiter } from "./rules.ts";

/** The list carries its own version. */
const KEY = "list";

export class DirectoryObject extends DurableObject<Env> implements DirectoryCalls {
  readonly #limiter = new DirectoryLimiter(settingsOf(this.env));

  /** One call, since each is billed as a request. */
  async ask(client: string | undefined): ReturnType<DirectoryCalls["ask"]> {
    const tooOften = client && this.#limiter.admit(client, Date.now());
    return tooOften ? { tooOften } : { list: await this.ctx.storage.get<string>(KEY) };
  }

  write(list: string): Promise<void> {
    return this.ctx.storage.put(KEY, list);
  }
}
