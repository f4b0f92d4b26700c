// A list of hops is too long for a variable and is renewed too often for a deployment, so the
// operator uploads it.

import { DurableObject } from "cloudflare:workers";
import {
  Askers,
  answerDirectory,
  isDirectory,
  MAX_DIRECTORY_BYTES,
  TOO_OFTEN,
} from "../directory.ts";
import { sameSecret } from "../secrets.ts";
import { type Answer, answer } from "../status.ts";
import { addressOf, type Env, settingsOf } from "./env.ts";
import { retrying } from "./retry.ts";

/** The list carries its own version. */
const KEY = "list";

export class DirectoryObject extends DurableObject<Env> {
  readonly #askers = new Askers();

  /** One call, since each is billed as a request. */
  async ask(address: string): Promise<{ isTooOften?: boolean; list?: string }> {
    if (!this.#askers.admit(address, settingsOf(this.env))) return { isTooOften: true };
    return { list: await this.ctx.storage.get<string>(KEY) };
  }

  write(list: string): Promise<void> {
    return this.ctx.storage.put(KEY, list);
  }
}

export async function serveDirectory(
  request: Request,
  env: Env,
  isWebSocket: boolean,
): Promise<Response> {
  const reply = ({ body, ...head }: Answer) => new Response(body, head);
  const isServed = Boolean(env.SKYBRIDGE_RELAY_DIRECTORY_TOKEN);
  const address = addressOf(request);
  const { isTooOften, list } = isServed ? await retrying(() => storeOf(env).ask(address)) : {};
  if (isTooOften) return reply(TOO_OFTEN);
  if (request.method === "PUT") return reply(await upload(request, env));
  if (!list || !isWebSocket) return reply(answerDirectory(list));

  const { 0: client, 1: server } = new WebSocketPair();
  server.accept();
  server.send(list);
  server.close(1000);
  return new Response(null, { status: 101, webSocket: client });
}

async function upload(request: Request, env: Env): Promise<Answer> {
  const token = env.SKYBRIDGE_RELAY_DIRECTORY_TOKEN;
  const offered = request.headers.get("Authorization")?.replace(/^Bearer /i, "") ?? "";
  if (!token || !sameSecret(offered, token)) {
    const advice = "Uploading needs the relay's SKYBRIDGE_RELAY_DIRECTORY_TOKEN.";
    return answer(401, advice, { "WWW-Authenticate": "Bearer" });
  }
  const length = Number(request.headers.get("Content-Length") ?? Number.NaN);
  const list = length <= MAX_DIRECTORY_BYTES ? await request.text() : "";
  if (!isDirectory(list)) return answer(400, 'That is not a list from "skybridge hop directory".');
  await retrying(() => storeOf(env).write(list));
  return answer(200, "Stored.");
}

function storeOf(env: Env): DurableObjectStub<DirectoryObject> {
  return env.DIRECTORY.getByName("hops");
}
