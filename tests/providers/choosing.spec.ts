import { join } from "node:path";
import { expect, hashFile, writeNoise } from "../support/fixtures.ts";
import {
  accept,
  button,
  card,
  enterCode,
  expectAccessible,
  hashDownload,
  offerTo,
  test,
} from "../support/page.ts";

const COMMAND_LINES = [
  { runtime: "Node", native: false, providers: "simd, rustcrypto, node, classic, refusing" },
  { runtime: "native", native: true, providers: "liboqs, rustcrypto, classic, refusing" },
];

for (const { runtime, native, providers } of COMMAND_LINES) {
  test.describe(runtime, () => {
    async function transfer({ run, dir }, senderFlags: string[], receiverFlags: string[]) {
      const hash = await writeNoise(join(dir, "file"), 50_000);
      const sender = run(["send", "file", ...senderFlags], { native });
      const { code } = await sender.event("code");
      const receiver = run(["receive", code, "--yes", "--out", "out", ...receiverFlags], {
        native,
      });
      return { ends: [sender, receiver], hash };
    }

    test("the first provider is the default, and another can be forced", async ({ run, dir }) => {
      const { ends, hash } = await transfer({ run, dir }, [], ["--provider", "rustcrypto"]);
      for (const end of ends) await end.expectStatus(0);
      expect(await hashFile(join(dir, "out/file"))).toBe(hash);
      expect(ends.flatMap((end) => end.events("connected"))).toMatchObject([
        { provider: providers.split(",")[0], postQuantum: true },
        { provider: "rustcrypto", postQuantum: true },
      ]);
    });

    test("a provider that cannot serve fails before there is a code", async ({ run }) => {
      for (const [flags, status, code, message] of [
        [["--provider", "webcrypto"], 2, "usage", providers],
        [["--provider", "refusing"], 3, "pqcProviderUnavailable", "refusing"],
        [["--provider", "classic", "--policy", "strict"], 3, "pqcProviderUnavailable", "classic"],
      ]) {
        const sender = run(["send", "--text", "hello", ...flags], { native });
        await sender.expectStatus(status, code);
        expect((await sender.event("error")).message).toContain(message);
        expect(sender.events("code")).toEqual([]);
      }
    });

    test("a strict policy and a classic provider both stop", async ({ run, dir }) => {
      const flags = [
        ["--provider", "classic"],
        ["--policy", "strict"],
      ];
      for (const [sending, receiving] of [flags, flags.toReversed()]) {
        for (const end of (await transfer({ run, dir }, sending, receiving)).ends) {
          await end.expectStatus(3);
          expect(end.events("connected")).toEqual([]);
        }
      }
    });

    test("the default policy takes a classic session and says so", async ({ run, dir }) => {
      for (const end of (await transfer({ run, dir }, ["--provider", "classic"], [])).ends) {
        await end.expectStatus(0);
        expect(await end.event("connected")).toMatchObject({
          suite: "classic",
          postQuantum: false,
          assurance: "legacy_classic",
        });
      }
    });
  });
}

test("suites lists each suite, with the size that a real handshake has", async ({ run }) => {
  const [json, plain] = [run(["suites"]), run(["suites"], { json: false })];
  await Promise.all([json.expectStatus(0), plain.expectStatus(0)]);
  const names = json.events("suite").map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(["xwing-fs", "xwing", "mlkem768", "classic"]));
  expect(names.filter((name) => name.startsWith("noise-"))).toHaveLength(36);
  const listing = plain.stdout.toString();
  for (const { name, roundTrips, handshakeBytes } of json.events("suite")) {
    const cost = `${roundTrips} +${handshakeBytes.toLocaleString("en")}`;
    expect(listing).toMatch(new RegExp(`\\s${name} [ *]+${cost} `));
  }
  expect(listing.split("\n").length).toBeLessThan(45);

  const classic = await json.event("suite", ({ name }) => name === "classic");
  const flags = ["--provider", "node", "--suite", "classic"];
  const sender = run(["send", "--text", "hello", ...flags]);
  run(["receive", (await sender.event("code")).code, "--yes", ...flags]);
  const { handshakeBytes } = classic;
  expect(await sender.event("connected")).toMatchObject({ provider: "node", handshakeBytes });
});

test("the page keeps its security settings and connects by them", async ({ open, run, dir }) => {
  const page = await open();
  const choose = (label, value) => page.getByLabel(label, { exact: true }).selectOption(value);
  await button(page, "Settings").click();
  await choose("Policy", "strict");
  const suites = page.getByLabel("Suite", { exact: true }).getByRole("option");
  await expect(suites).toHaveText([/Automatic/, /xwing-fs/, /pq1024/, /kk-pq/, /kk-hybrid/]);
  await page.getByLabel("Advanced: list every suite").check();
  await expect(suites).toHaveCount(1 + 44);
  await choose("Suite", "classic");
  await expect(page.getByRole("alert")).toContainText("not post-quantum");
  await expectAccessible(page);
  await choose("Suite", "mlkem768");
  await choose("Provider", "webcrypto");
  await choose("Padding", "64k");
  await choose("Handshake padding", "sbp2");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.reload();
  await button(page, "Connect").click();

  const hash = await writeNoise(join(dir, "file"), 50_000);
  const sender = await offerTo(page, run(["send", "file"]));
  await expect(card(page).locator("[data-provider=webcrypto]")).toContainText("mlkem768");
  expect(await hashDownload(await accept(page))).toBe(hash);
  await sender.expectStatus(0);

  const weak = run(["send", "file", "--provider", "classic"]);
  await enterCode(page, (await weak.event("code")).code);
  await weak.expectStatus(3);
  await expect(card(page).locator("[data-code]")).toContainText("The strict policy");
});
