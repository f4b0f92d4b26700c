import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { Client } from "./client.ts";
import { RUNTIMES } from "./runtimes.ts";

const TURN = { urls: ["turn:turn.test:3478?transport=udp"], username: "u", credential: "c" };
const withPort53 = { ...TURN, urls: [...TURN.urls, "turn:turn.test:53?transport=udp"] };
const grant = (response: ServerResponse) =>
  response.writeHead(201).end(JSON.stringify({ iceServers: [withPort53] }));

let reply: (response: ServerResponse) => void;
let requests: unknown[];
const api = createServer(async (request, response) => {
  const { method, url, headers } = request;
  const { authorization, "user-agent": agent } = headers;
  requests.push({ method, url, authorization, agent, body: await json(request) });
  reply(response);
});
await once(api.listen(0, "127.0.0.1"), "listening");
const turnApiUrl = `http://127.0.0.1:${(api.address() as AddressInfo).port}`;
const cloudflare = {
  turnApiUrl,
  turnKeyId: "key-1",
  turnApiToken: "api-token",
  accessToken: "open",
};
const ADMITTED = { query: { access: "open" } };

beforeEach(() => {
  reply = grant;
  requests = [];
});
afterAll(() => api.close().closeAllConnections());

describe.each(RUNTIMES)("the relay on $name", ({ name, start }) => {
  test("hands out STUN, coturn and Cloudflare servers", async () => {
    const coturn = { turnUrls: "turn:a.test, turns:a.test:443", turnSecret: "shared" };
    const settings = { stunUrls: "stun:a.test", turnSeconds: "600", ...coturn, ...cloudflare };
    const relay = await start({ settings });
    onTestFinished(() => relay.close());
    const [stun, own, rented] = (await new Client(relay, "new", ADMITTED).welcomed()).iceServers;

    expect(stun).toEqual({ urls: ["stun:a.test"] });
    expect(own.urls).toEqual(["turn:a.test", "turns:a.test:443"]);
    expect(own.credential).toBe(createHmac("sha1", "shared").update(own.username).digest("base64"));
    expect(Number.parseInt(own.username, 10) - Date.now() / 1000).toBeCloseTo(600, -2);
    expect(rented).toEqual(TURN);

    await new Client(relay, "new", ADMITTED).welcomed();
    const url = "/v1/turn/keys/key-1/credentials/generate-ice-servers";
    expect(requests).toEqual([
      {
        method: "POST",
        url,
        authorization: "Bearer api-token",
        agent: "SkyBridge-relay",
        body: { ttl: 600 },
      },
    ]);
  });

  test("hands out no TURN server without an access token, and says why", async () => {
    const { accessToken, ...open } = cloudflare;
    const coturn = { turnUrls: "turn:a.test", turnSecret: "shared" };
    const relay = await start({ settings: { stunUrls: "stun:a.test", ...coturn, ...open } });
    onTestFinished(() => relay.close());
    const { iceServers } = await new Client(relay, "new").welcomed();
    expect([iceServers, requests]).toEqual([[{ urls: ["stun:a.test"] }], []]);
    await expect.poll(relay.logs).toEqual([expect.stringContaining("RELAY_ACCESS_TOKEN")]);
  });

  test.each<[string, string, typeof reply]>([
    ["refuses", "status 401", (it) => it.writeHead(401).end('{"error":"bad api-token"}')],
    // The proxy in front of a local Worker answers for a service that hangs up.
    [
      "hangs up",
      name === "workerd" ? "status 500" : "no usable answer",
      (response) => response.destroy(),
    ],
    ["never answers", "no usable answer", () => {}],
  ])("still seats clients when the TURN service %s, and logs no secret", async (_, why, fault) => {
    reply = fault;
    const relay = await start({ settings: cloudflare });
    onTestFinished(() => relay.close());
    expect((await new Client(relay, "new", ADMITTED).welcomed()).iceServers).toEqual([]);
    reply = grant;
    expect((await new Client(relay, "new", ADMITTED).welcomed()).iceServers).toEqual([]);
    await expect
      .poll(relay.logs)
      .toEqual([`Cloudflare's TURN service gave no credentials (${why}).`]);
  });
});
