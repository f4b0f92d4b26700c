// Circuits between real processes. The protocol's own tests are in crates/core/onion.

import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { peersOf, startHops } from "./support/circuits.ts";
import { expectSamePixels, screenOf, test, view } from "./support/desktop.ts";
import { expect, hashFile, writeNoise } from "./support/fixtures.ts";
import {
  accept,
  button,
  card,
  confirmPairing,
  enterCode,
  expectAccessible,
  expectFailure,
  hashDownload,
  offerFiles,
  offerTo,
} from "./support/page.ts";
import { Device } from "./support/pairing.ts";
import { makeCertificates } from "./support/proxies.ts";
import { startTap } from "./support/tap.ts";
import { INTO_OUT, startTransfer } from "./support/transfer.ts";

const MB = 1_000_000;

test("a file goes through Node and native hops, and outlives one of them", async ({
  run,
  dir,
  nodeRelay,
}) => {
  const tap = await startTap(nodeRelay);
  const seats = () => tap.seen().toString("latin1").split("/v1/rooms/").length - 1;
  const { authority, tls } = await makeCertificates();
  for (const [name, pem] of Object.entries({ ca: authority, ...tls })) {
    await writeFile(join(dir, `${name}.pem`), pem);
  }
  const env = { SKYBRIDGE_CA: "ca.pem" };
  const start = (args, options) => run(args, { relay: tap.url, env, ...options });

  // One hop follows the list at a relay, which is not the one that users meet at.
  const library = start(["relay", "--port", "0", "--directory", "hops.txt"], {});
  const { pin } = await start(["hop", "pin"], { native: true, home: "publisher" }).event("pin");
  const atRelay = `${(await library.event("listening")).url}#${pin}`;
  const exit = ["--exit", tap.url, "--tls-cert", "cert.pem", "--tls-key", "key.pem"];
  const { hops, via } = await startHops(start, dir, [
    { native: false },
    { native: true, flags: ["--directory", atRelay] },
    { native: false, flags: exit },
    { native: true, flags: exit },
  ]);
  const guard = via.split("#")[0];
  const hash = await writeNoise(join(dir, "big"), 12 * MB);

  await start(["config", "set", "via", via], { home: "user" }).expectStatus(0);
  const { sender, receiver, expectStatus } = await startTransfer(
    start,
    ["big", "--limit", "3M"],
    [...INTO_OUT, "--via", via],
    { sender: { home: "user" }, receiver: { native: true } },
  );
  await sender.event("progress", ({ bytes }) => bytes > MB);
  for (const side of [sender, receiver]) {
    expect(peersOf(side)).toEqual([new URL(guard).host]);
    expect(side.events("connected")).toMatchObject([{ path: "relay", via: true }]);
  }
  expect(seats()).toBe(2);

  const dead = sender.events("circuit")[0].hops[2];
  await hops.get(dead).kill();
  await expectStatus(0);
  expect(await hashFile(join(dir, "out/big"))).toBe(hash);
  expect(sender.events("circuit").at(-1).hops).not.toContain(dead);

  // The other way, with the list from a relay and from a file, and each time a peer with no circuit.
  for (const [native, list] of [
    [true, atRelay],
    [false, "hops.txt"],
  ]) {
    const hidden = ["--via", list];
    const text = await startTransfer(
      start,
      ["--text", "hello", ...(native ? hidden : [])],
      ["--yes", "--stdout", ...(native ? [] : hidden)],
      { sender: { native: true } },
    );
    await text.expectStatus(0);
    expect(text.receiver.stdout.toString()).toBe("hello");
    expect(text.sender.events("done")).toMatchObject([{ path: "relay" }]);
  }
  for (const native of [false, true]) {
    const doctor = start(["doctor", "--via", via], { native });
    const seated = await doctor.event("check", (it) => it.name === "relay");
    expect(seated.message).toContain("through a circuit");
  }

  // It fails, and never asks the relay.
  await hops.get(guard).kill();
  const before = seats();
  const wrongPin = `hops.txt#${"0".repeat(64)}`;
  for (const native of [false, true]) {
    const refused = (status, code, ...flags) =>
      start(["send", "--text", "x", ...flags], { native }).expectStatus(status, code);
    await Promise.all([
      refused(4, "relayUnreachable", "--via", "hops.txt"),
      refused(4, "pathUnavailable", "--via", "hops.txt", "--relay", nodeRelay),
      refused(3, "identityMismatch", "--via", wrongPin),
      refused(2, "usage", "--via", `${tap.url}#${pin}`),
      refused(2, "usage", "--via", "hops.txt", "--path", "tcp"),
      refused(2, "usage", "--via", "hops.txt", "--relay", "none"),
      refused(2, "usage", "--via", ""),
      start(["send", "--text", "x", "--via", ""], {
        native,
        env: { SKYBRIDGE_VIA: via },
      }).expectStatus(2, "usage"),
    ]);
  }
  expect(seats()).toBe(before);
  tap.close();
});

test("the page sends, receives and views a desktop through a circuit, once it is switched on", async ({
  page,
  run,
  dir,
  relay,
  demo,
  expectFile,
}) => {
  const exit = { native: true, flags: ["--exit", relay] };
  const options = [{ native: true }, { native: true }, exit, exit];
  const { hops, via } = await startHops(run, dir, options, { native: true });
  const requests: string[] = [];
  const sockets: string[] = [];
  page.context().on("request", (request) => requests.push(request.url()));
  page.on("websocket", (socket) => sockets.push(new URL(socket.url()).host));
  const hasModule = () => requests.some((url) => /circuits_bg.*\.wasm/.test(url));
  const go = (name: string) => page.getByRole("button", { name, exact: true }).click();

  await page.addInitScript(() => {
    window.RTCPeerConnection = function forbidden() {
      reportError(new Error("WebRTC was used"));
    };
  });
  await page.goto(relay);
  await expect.poll(() => requests.some((url) => /core_bg.*\.wasm/.test(url))).toBe(true);
  await go("Settings");
  expect(hasModule()).toBe(false);
  await page.getByRole("switch", { name: "Connect through three hops" }).check();

  await go("Connect");
  await enterCode(page, "42-maple-orbit-canvas");
  await expectFailure(page, "usage");
  expect([hasModule(), sockets]).toEqual([true, []]);

  await go("Settings");
  const list = page.getByLabel("List of hops");
  await list.fill("hops.txt");
  await list.blur();
  await expect(list).toHaveAttribute("aria-invalid", "true");
  await list.fill(via);
  await list.blur();
  await expect(list).toHaveAttribute("aria-invalid", "false");
  await expectAccessible(page);
  await go("Connect");

  const hash = await writeNoise(join(dir, "file"), 5 * MB);
  await offerTo(page, run(["send", "file"], { native: true }));
  await expect(card(page)).toContainText("Relay, through three hops");
  expect(await hashDownload(await accept(page))).toBe(hash);
  const { code } = await offerFiles(page, join(dir, "file"));
  await run(["receive", code, ...INTO_OUT], { native: true }).expectStatus(0);
  expect(await hashFile(join(dir, "out/file"))).toBe(hash);

  const { host, display } = await demo(["--yes", "--via", via]);
  const screen = await view(page, host);
  await expectSamePixels(page, display);
  await hops.get(host.events("circuit")[0].hops[2]).kill();
  await host.event("resumed");
  await screen.click();
  await page.keyboard.type("echo hidden > typed\n");
  await expectFile("typed", "hidden\n");
  await expectSamePixels(page, display);
  expect(new Set(sockets)).toEqual(new Set([new URL(via).host]));
});

test("paired devices pair, listen, call and share a desktop through circuits alone", async ({
  page,
  run,
  dir,
  nodeRelay,
  demo,
}) => {
  const exit = { native: true, flags: ["--exit", nodeRelay] };
  const { via } = await startHops(run, dir, [{ native: true }, { native: true }, exit], {
    native: true,
  });
  const guard = new URL(via).host;
  const start = (args, options) => run([...args, "--via", via], { ...options, relay: nodeRelay });
  const laptop = new Device({ run: start, dir }, "laptop");
  const desk = new Device({ run: start, dir }, "desk", { native: true });
  const hidden = { path: "relay", via: true };

  await desk.trust(laptop);
  await laptop.devices("allow", "desk", "files");
  for (const [from, to] of [
    [laptop, desk],
    [desk, laptop],
  ]) {
    const listener = await to.listen();
    expect(await from.deliver(to)).toMatchObject(hidden);
    expect(await listener.event("connected")).toMatchObject(hidden);
    expect(peersOf(listener)).toEqual([guard]);
    await listener.kill();
  }

  const sockets = new Set<string>();
  page.on("websocket", (socket) => sockets.add(new URL(socket.url()).host));
  await page.addInitScript((via) => {
    localStorage.setItem("skybridge.settings", JSON.stringify({ version: 1, circuit: "on", via }));
    window.RTCPeerConnection = function forbidden() {
      reportError(new Error("WebRTC was used"));
    };
  }, via);
  const maker = desk.run("pair", "--name", "desk");
  await page.goto((await maker.event("code")).link);
  await confirmPairing(page);
  const browser = await maker.event("paired");
  expect(maker.events("circuit")).not.toEqual([]);

  await page.reload();
  await button(page, "Devices").click();
  await expect(page.locator("[data-listening=true]")).toBeVisible();
  const sent = await desk.startSending(browser);
  expect(await hashDownload(await accept(page))).toBe(sent.hash);
  await sent.cli.expectStatus(0);

  await desk.devices("allow", browser.id, "view");
  const { display } = await demo(["--yes"], { relay: nodeRelay });
  const options = { home: "home-desk", native: true, input: null, env: display.env };
  const host = start(["host", "--unattended"], options);
  await host.event("listening");
  await button(page, "Open desktop").click();
  await expect(screenOf(page)).toBeVisible();
  await expectSamePixels(page, display);
  expect([peersOf(host), [...sockets]]).toEqual([[guard], [guard]]);
});

test("both command lines read one home's keys alike, and refuse damaged ones", async ({
  run,
  dir,
}) => {
  const descriptors = [];
  for (const native of [false, true]) {
    const args = ["hop", "--port", "0", "--address", "https://hop.example"];
    const hop = run(args, { native, home: "home" });
    // All but the signature, which is hedged.
    descriptors.push((await hop.event("listening")).descriptor.slice(0, -4420));
    expect(await hop.kill("SIGTERM")).toBe(0);
  }
  expect(descriptors[0]).toBe(descriptors[1]);

  const file = join(dir, "home/hop.sbhk");
  await writeFile(file, (await readFile(file)).subarray(0, -1));
  for (const native of [false, true]) {
    await run(["hop", "--port", "0"], { native, home: "home" }).expectStatus(5, "storage");
  }
});

for (const native of [false, true]) {
  test(`a ${native ? "native" : "Node"} hop cuts callers it has no use for, and says why it cannot listen`, async ({
    run,
    dir,
  }) => {
    const hop = run(["hop", "--port", "0", "--max-circuits", "1"], { native });
    const { port } = new URL((await hop.event("listening")).url);
    const call = async () => {
      const socket = connect(Number(port), "127.0.0.1")
        .on("error", () => {})
        .resume();
      await once(socket, "connect");
      return { socket, closed: new Promise((closed) => socket.once("close", closed)) };
    };
    const [first, second] = [await call(), await call()];
    await second.closed;
    expect(first.socket.closed).toBe(false);
    first.socket.write("GET / HTTP/1.1\r\nHost: hop\r\n\r\n");
    await first.closed;

    const taken = run(["hop", "--port", port], { native });
    await taken.expectStatus(4, "relayUnreachable");
    expect((await taken.event("error")).message).toContain("Choose another --port");
    await writeFile(join(dir, "bad.pem"), "neither");
    const tls = ["--tls-cert", "bad.pem", "--tls-key", "bad.pem"];
    await run(["hop", "--port", "0", ...tls], { native }).expectStatus(2, "usage");
    expect(await hop.kill("SIGTERM")).toBe(0);
  });
}
