import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startRelay } from "../relay/src/node/index.ts";
import { expect, hashFile, test } from "./support/fixtures.ts";
import { Device, RUNTIMES } from "./support/pairing.ts";

for (const { runtime, native } of RUNTIMES) {
  test.describe(`a ${runtime} listener`, () => {
    test("follows pairings and grants while it runs, and never overwrites", async ({
      run,
      dir,
    }) => {
      const desk = new Device({ run, dir }, "desk", { native });
      const laptop = new Device({ run, dir }, "laptop");
      const listener = await desk.listen();

      const [ours, theirs] = await desk.pair(laptop, { by: "link" });
      expect(ours).toMatchObject({ name: "laptop", grants: [], fingerprint: theirs.fingerprint });
      expect(theirs).toMatchObject({ name: "desk", grants: [], postQuantumFloor: true });

      const remedy = "skybridge devices allow laptop files";
      expect(await laptop.isRefused(desk, [3, "notAllowed"])).toContain(remedy);
      expect(await listener.event("error")).toMatchObject({
        code: "notAllowed",
        device: "laptop",
        message: expect.stringContaining(remedy),
      });

      await desk.devices("allow", "laptop", "files");
      for (const text of ["first", "second"]) {
        writeFileSync(join(dir, "note.txt"), text);
        await laptop.run("send", "note.txt", "--to", "DESK").expectStatus(0);
      }
      expect(readdirSync(desk.inbox)).toHaveLength(2);
      expect(readFileSync(join(desk.inbox, "note.txt"), "utf8")).toBe("first");
      expect(await listener.kill("SIGINT")).toBe(0);
    });

    test("outlives its relay, and resumes a sender that was killed", async ({ run, dir }) => {
      let relay = await startRelay({});
      const desk = new Device({ run, dir }, "desk", { native, relay: relay.url });
      const laptop = new Device({ run, dir }, "laptop", { relay: relay.url });
      try {
        await desk.trust(laptop);
        const listener = await desk.listen();
        await relay.close();
        await listener.event("warning");
        relay = await startRelay({ port: relay.port });
        await expect.poll(() => listener.events("listening"), { timeout: 30_000 }).toHaveLength(2);

        const { cli, name, hash } = await laptop.startSending(desk, ["--limit", "1M"], 2e7);
        await cli.event("progress", ({ bytes }) => bytes > 0);
        await cli.kill();
        await laptop.run("send", name, "--to", "desk").expectStatus(0);
        expect(await hashFile(join(desk.inbox, name))).toBe(hash);
      } finally {
        await relay.close();
      }
    });

    test("pairs neither side if one cannot store its record", async ({ run, dir }) => {
      const desk = new Device({ run, dir }, "desk", { native });
      const laptop = new Device({ run, dir }, "laptop");
      const blocked = laptop.run("pair");
      const { code } = await blocked.event("code");
      writeFileSync(join(laptop.home, "devices"), "not a folder");

      const joiner = desk.run("pair", code);
      await Promise.all([blocked.expectStatus(5, "storage"), joiner.expectStatus(5, "storage")]);
      expect((await joiner.event("error")).message).toContain("The pairing was not made.");
      expect(await desk.devices()).toEqual([]);
    });
  });
}
