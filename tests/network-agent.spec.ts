// Some proxies and firewalls turn away a request that does not say what made it.

import { once } from "node:events";
import { createServer } from "node:http";
import manifest from "../package.json" with { type: "json" };
import { expect, test } from "./support/fixtures.ts";

const VERSIONED = `SkyBridge/${manifest.version}`;
const SEND = ["send", "--text", "hello"];
const PIN = "0".repeat(64);

for (const [what, method, agent, command] of [
  ["a relay", "upgrade", VERSIONED, (url) => [[...SEND, "--relay", url]]],
  ["a relay, from doctor", "upgrade", VERSIONED, (url) => [["doctor", "--relay", url]]],
  ["a proxy", "connect", VERSIONED, (url) => [SEND, { env: { ALL_PROXY: url } }]],
  ["a list's source", "upgrade", "SkyBridge", (url) => [[...SEND, "--via", `${url}#${PIN}`]]],
  [
    "a list's source, from a hop",
    "upgrade",
    "SkyBridge",
    (url) => [["hop", "--port", "0", "--directory", `${url}#${PIN}`]],
  ],
  [
    "a proxy, in a circuit",
    "connect",
    "SkyBridge",
    (url) => [[...SEND, "--via", `http://hop.test#${PIN}`], { env: { ALL_PROXY: url } }],
  ],
]) {
  test(`a request to ${what} comes from ${agent}`, async ({ run }) => {
    const server = createServer();
    await once(server.listen(0, "127.0.0.1"), "listening");
    run(...command(`http://127.0.0.1:${server.address().port}`));
    const [{ headers }, socket] = await once(server, method);
    socket.destroy();
    server.close();
    expect(headers["user-agent"]).toBe(agent);
  });
}
