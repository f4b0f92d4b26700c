// The doctor on real sockets. Its findings are tested in crates/core/command.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { startRelay } from "../relay/src/node/index.ts";
import { expect } from "./support/fixtures.ts";
import { test } from "./support/proxies.ts";

async function checksOf(cli, status: number) {
  await cli.expectStatus(status);
  const checks = cli.events("check");
  for (const check of checks) expect(Boolean(check.fix)).toBe(check.status !== "ok");
  return Object.fromEntries(checks.map((check) => [check.name, check]));
}

/** Says that its caller is at this address, and that its port is shifted. */
async function startStun([octets, shift]: [number[], number]) {
  const socket = createSocket("udp4").unref();
  socket.on("message", (request, from) => {
    const address = octets.map((octet, index) => octet ^ request[4 + index]);
    const attribute = Buffer.of(0, 0x20, 0, 8, 0, 1, 0, 0, ...address);
    attribute.writeUInt16BE((from.port + shift) ^ 0x2112, 6);
    const reply = Buffer.concat([Buffer.of(1, 1, 0, 12), request.subarray(4, 20), attribute]);
    socket.send(reply, from.port, from.address);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return `stun:127.0.0.1:${socket.address().port}`;
}

const NATS = {
  none: [[[127, 0, 0, 1], 0]],
  cone: [1, 1].map((shift) => [[192, 0, 2, 7], shift]),
};

for (const native of [false, true]) {
  const doctor = native ? "the native doctor" : "Node's doctor";

  test(`${doctor} asks the relay's STUN servers, and finds the NAT`, async ({ run }) => {
    for (const [kind, answers] of Object.entries(NATS)) {
      const stunUrls = (await Promise.all(answers.map(startStun))).join();
      const relay = await startRelay({ settings: { stunUrls } });
      const cli = run(["doctor"], { relay: relay.url, native });
      const checks = await checksOf(cli, 0).finally(relay.close);
      expect(checks).toMatchObject({ relay: { status: "ok" }, nat: { kind } });
    }
  });

  test(`${doctor} goes through the proxy, and gives a fix for each fault`, async ({
    run,
    office,
  }) => {
    const env = { HTTPS_PROXY: office.proxy("http"), DISPLAY: "" };
    const options = { relay: office.hidden, env, native };
    const cli = run(["doctor"], options);
    expect(await checksOf(cli, 4)).toMatchObject({
      simd: { status: "ok" },
      proxy: { message: expect.stringContaining("HTTPS_PROXY") },
      relay: { status: "fault", message: expect.stringContaining("--ca") },
      providers: { message: expect.stringContaining("rustcrypto") },
      webrtc: { status: "ok" },
      capture: { status: "warning", message: "This desktop cannot be shared." },
    });
    expect(cli.transcript()).not.toContain("hunter2");
    await checksOf(run(["doctor", "--ca", office.ca], options), 0);
  });

  test(`${doctor} tries mDNS when no relay is set`, async ({ run }) => {
    const { relay } = await checksOf(run(["doctor"], { relay: null, native }), 0);
    expect(relay).toMatchObject({ status: "ok", message: expect.stringContaining("mDNS") });
  });
}
