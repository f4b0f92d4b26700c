// Transfers with a browser at one end or both.

import { join } from "node:path";
import { expect, hashFile, needsWebRtc, writeNoise } from "./support/fixtures.ts";
import {
  accept,
  button,
  card,
  enterCode,
  expectFailure,
  expectStage,
  hashDownload,
  invitation,
  offerFiles,
  test,
  withPath,
} from "./support/page.ts";

const SIZE = 9_000_001;

for (const path of ["relay", "webrtc"] as const) {
  test.describe(`over ${path}`, () => {
    test.beforeEach(() => path === "webrtc" && needsWebRtc());

    test("Node sends to a browser", async ({ run, open, dir }) => {
      const hash = await writeNoise(join(dir, "a b.bin"), SIZE);
      const sender = run(["send", "a b.bin"]);
      const page = await open({ link: (await sender.event("code")).link, path });
      const download = await accept(page);
      expect(download.suggestedFilename()).toBe("a b.bin");
      expect(await hashDownload(download)).toBe(hash);
      await sender.expectStatus(0);
      expect(await sender.event("done")).toMatchObject({ path });
      await expect(card(page)).toContainText((await sender.event("connected")).suite);
      await expect(card(page)).toContainText("Post-quantum");
      expect(page.url()).not.toContain("#");
    });

    test("a browser sends to Node", async ({ run, open, dir }) => {
      const hashes = [await writeNoise(join(dir, "a"), SIZE), await writeNoise(join(dir, "b"), 7)];
      const page = await open({ path });
      const { code } = await offerFiles(page, [join(dir, "a"), join(dir, "b")]);
      const receiver = run(["receive", code, "--yes", "--out", "out"]);
      await receiver.expectStatus(0);
      expect([await hashFile(join(dir, "out/a")), await hashFile(join(dir, "out/b"))]).toEqual(
        hashes,
      );
      expect(await receiver.event("done")).toMatchObject({ path });
      await expectStage(page, "done");
    });

    test("a browser sends to a browser", async ({ open, dir }) => {
      const hash = await writeNoise(join(dir, "a"), SIZE);
      const [sender, receiver] = await Promise.all([open({ path }), open({ path })]);
      await enterCode(receiver, (await offerFiles(sender, join(dir, "a"))).code);
      expect(await hashDownload(await accept(receiver))).toBe(hash);
      await expectStage(sender, "done");
      await expect(card(sender).locator("[data-path]")).toHaveAttribute("data-path", path);
      const fingerprint = await card(sender).locator(".fingerprint").innerText();
      await expect(card(receiver).locator(".fingerprint")).toHaveText(fingerprint);
    });
  });
}

test("with no path forced, a session moves to WebRTC", async ({ run, open, dir }) => {
  needsWebRtc();
  const hash = await writeNoise(join(dir, "a"), SIZE);
  const sender = run(["send", "a"]);
  const page = await open({ link: (await sender.event("code")).link });
  await expect(card(page).locator("[data-path]")).toHaveAttribute("data-path", "webrtc");
  expect(await hashDownload(await accept(page))).toBe(hash);
});

test("a browser that cannot move a data channel to its Worker uses it from the window", async ({
  run,
  open,
  dir,
}) => {
  needsWebRtc();
  const init = () => {
    const { postMessage } = MessagePort.prototype;
    MessagePort.prototype.postMessage = function (message, transfer) {
      if (!(message.channel instanceof RTCDataChannel))
        return postMessage.call(this, message, transfer);
      globalThis.wasRefused = true;
      throw new DOMException("", "DataCloneError");
    };
  };
  const hash = await writeNoise(join(dir, "a"), 500_000);
  const { link } = await run(["send", "a"]).event("code");
  const page = await open({ link, path: "webrtc", init });
  expect(await hashDownload(await accept(page))).toBe(hash);
  expect(await page.evaluate(() => globalThis.wasRefused)).toBe(true);
});

test("text travels both ways, and stays text", async ({ run, open }) => {
  const text = '<img src=x onerror="document.title=1">\u001b[2J\u202egpj.exe\n日本語';
  const page = await open({ permissions: ["clipboard-read", "clipboard-write"] });
  await button(page, "Text").click();
  await page.getByLabel("Text to send").fill(text);
  await button(page, "Send text").click();
  const receiver = run(["receive", (await invitation(page)).code, "--yes", "--stdout"]);
  await receiver.expectStatus(0);
  expect(receiver.stdout.toString()).toBe(text);

  await enterCode(page, (await run(["send", "--text", text]).event("code")).code);
  await button(page, "Accept").click();
  const shown = await card(page).locator("pre").innerText();
  expect(shown).toContain("<img src=x");
  expect([...shown].filter((mark) => "\u001b\u202e".includes(mark))).toEqual([]);
  await button(page, "Copy text").click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(text);
});

test("names from a peer stay text", async ({ open, dir }) => {
  const name = "<img src=x>\u202egpj.exe";
  await writeNoise(join(dir, name), 1);
  const sender = await open();
  await button(sender, "Settings").click();
  await sender.getByLabel("Device name").fill("<b>Eve</b>\u202e");
  await button(sender, "Connect").click();
  const receiver = await open({ link: (await offerFiles(sender, join(dir, name))).link });
  await expectStage(receiver, "asking");
  const shown = await card(receiver).innerText();
  expect(shown).toMatch(/<b>Eve<\/b>.*<img src=x>/s);
  expect(shown).not.toContain("\u202e");
});

test("the receiver makes the code, and its link asks for files", async ({ open, dir }) => {
  const hash = await writeNoise(join(dir, "a"), 1000);
  const receiver = await open();
  await button(receiver, "Make one for the sender").click();
  const sender = await open({ link: (await invitation(receiver)).link });
  await expectStage(sender, "choosing");
  await sender.locator("input[type=file]").setInputFiles(join(dir, "a"));
  expect(await hashDownload(await accept(receiver))).toBe(hash);
  await expectStage(sender, "done");
});

test("links join an open tab, several at once, on any relay", async ({
  run,
  open,
  dir,
  relay,
  nodeRelay,
}) => {
  const hashes = [
    await writeNoise(join(dir, "a"), 500, 1),
    await writeNoise(join(dir, "b"), 500, 2),
  ];
  const senders = [run(["send", "a"]), run(["send", "b"], { relay: nodeRelay })];
  const [first, second] = await Promise.all(senders.map((sender) => sender.event("code")));
  const page = await open();
  await page.goto(withPath(`${relay}#${first.code}`));
  await expect(button(page, "Accept")).toHaveCount(1);
  await page.goto(withPath(`${relay}#${second.code}&relay=${nodeRelay}`));
  await button(page, "Use this relay").click();
  await expect(button(page, "Accept")).toHaveCount(2);
  for (const hash of hashes) {
    const download = page.waitForEvent("download");
    await button(page, "Accept").last().click();
    expect(await hashDownload(await download)).toBe(hash);
  }
});

test("a wrong code ends both sides", async ({ run, open }) => {
  const sender = run(["send", "--text", "secret"]);
  const [number, ...words] = (await sender.event("code")).code.split("-");
  words[0] = words[0] === "maple" ? "orbit" : "maple";
  const page = await open();
  await enterCode(page, [number, ...words].join("-"));
  await expectFailure(page, "wrongCode");
  await sender.expectStatus(3);
});

test("declining tells the sender", async ({ run, open, dir }) => {
  await writeNoise(join(dir, "a"), 10);
  const sender = run(["send", "a"]);
  const page = await open({ link: (await sender.event("code")).link });
  await button(page, "Decline").click();
  await sender.expectStatus(1, "declined");
  await expectFailure(page, "declined");
});

test("a peer that vanishes is reported", async ({ run, open, dir }) => {
  await writeNoise(join(dir, "a"), 10);
  const sender = run(["send", "a"]);
  const page = await open({ link: (await sender.event("code")).link, path: "relay" });
  await expectStage(page, "asking");
  await sender.kill();
  await expect(card(page)).toContainText("has lost its connection. Waiting up to 90 s");
});

test("a peer that quits is reported at once", async ({ run, open, dir }) => {
  await writeNoise(join(dir, "a"), 10);
  const sender = run(["send", "a"]);
  const page = await open({ link: (await sender.event("code")).link, path: "relay" });
  await expectStage(page, "asking");
  await sender.kill("SIGTERM");
  await expectFailure(page, "peerLeft");
  await expect(button(page, "Accept")).toHaveCount(0);
});
