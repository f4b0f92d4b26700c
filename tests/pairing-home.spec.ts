// The home folder: its fixtures, its modes, kills and rivals.

import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures.ts";
import { Device, RUNTIMES, restoreFixture } from "./support/pairing.ts";

const GRANTS = ["files", "view", "control", "clipboard"];

for (const { runtime, native } of RUNTIMES) {
  test.describe(`a home in the ${runtime} runtime`, () => {
    test("of version 1 still opens, and its keys still work", async ({ run, dir }) => {
      const desk = restoreFixture(new Device({ run, dir }, "desk", { native }));
      const laptop = restoreFixture(new Device({ run, dir }, "laptop", { native }));
      const [listed] = await desk.devices();
      expect(listed).toMatchObject({ name: "laptop", grants: ["files"], postQuantumFloor: true });
      await desk.listen();
      const connected = await laptop.deliver(desk, "--suite", "xwing");
      expect(connected.fingerprint).toBe(listed.fingerprint);
    });

    test("is private, is in the usual place, and is not needed for a code", async ({
      run,
      dir,
    }) => {
      const env = { SKYBRIDGE_HOME: "", XDG_CONFIG_HOME: join(dir, "config") };
      const maker = run(["pair"], { native, env });
      await run(["pair", (await maker.event("code")).code]).expectStatus(0);
      await maker.expectStatus(0);
      const home = join(dir, "config", "skybridge");
      const entries = ["", ...fs.readdirSync(home, { recursive: true })];
      expect(entries).toEqual(expect.arrayContaining(["identity.sbid", "devices"]));
      for (const entry of entries) {
        const stats = fs.statSync(join(home, entry));
        expect(stats.mode & 0o777, entry).toBe(stats.isFile() ? 0o600 : 0o700);
      }

      fs.writeFileSync(join(dir, "file"), "");
      const unusable = { native, home: "file/home" };
      const sender = run(["send", "--text", "hello"], unusable);
      await run(["receive", (await sender.event("code")).code, "-y"], unusable).expectStatus(0);
      await run(["pair"], unusable).expectStatus(5, "storage");
    });

    test("keeps the old state or the new when its writer is killed", async ({ run, dir }) => {
      const desk = restoreFixture(new Device({ run, dir }, "desk", { native }));
      const [{ id }] = await desk.devices("rename", "laptop", "name-0");
      let name = "name-0";
      for (let round = 1; round <= 6; round++) {
        // Each step of a write shows in the lock's folder. Every round dies at a later one.
        let stepsLeft = 1 + (round % 3);
        const watcher = fs.watch(join(desk.home, "lock"), () => {
          if (--stepsLeft === 0) writer.child.kill("SIGKILL");
        });
        const writer = desk.run("devices", "rename", id, `name-${round}`);
        await writer.exited;
        watcher.close();
        const [listed] = await desk.devices();
        expect([name, `name-${round}`]).toContain(listed.name);
        name = listed.name;
      }
      await desk.devices("rename", id, "last");
      expect(fs.readdirSync(join(desk.home, "lock"))).toEqual([]);
    });

    test("waits for a holder of the other runtime, until that is killed", async ({ run, dir }) => {
      const desk = restoreFixture(new Device({ run, dir }, "desk", { native }));
      const rival = new Device({ run, dir }, "desk", { native: !native });
      const lock = join(desk.home, "lock");
      await desk.devices("deny", "laptop", "view");

      // A claim from elsewhere keeps the rival trying, and shows how it names its own.
      const foreign = join(lock, "1.elsewhere.0");
      fs.writeFileSync(foreign, "");
      const keepFresh = setInterval(() => fs.utimesSync(foreign, new Date(), new Date()), 500);
      const holder = rival.run("devices", "deny", "laptop", "files");
      const claim = await new Promise<string>((resolve) => {
        const watcher = fs.watch(lock, (_, name) => {
          if (!name?.startsWith(`${holder.child.pid}.`)) return;
          holder.child.kill("SIGSTOP");
          watcher.close();
          resolve(join(lock, name));
        });
      }).finally(() => clearInterval(keepFresh));
      fs.writeFileSync(claim, "half a rec");
      fs.utimesSync(foreign, 0, 0);

      // Dated ahead, so that for 19 s only its holder's death can free it.
      const soon = new Date(Date.now() + 9000);
      fs.utimesSync(claim, soon, soon);
      const waiter = desk.run("devices", "allow", "laptop", "view");
      await expect.poll(() => fs.existsSync(foreign), { timeout: 15_000 }).toBe(false);
      expect(fs.existsSync(claim)).toBe(true);
      expect(waiter.status).toBeUndefined();
      await holder.kill();
      await waiter.expectStatus(0);
      expect(Date.now()).toBeLessThan(soon.getTime() + 10_000);
      expect(await desk.devices()).toMatchObject([{ grants: ["files", "view"] }]);
    });
  });
}

test("processes of both runtimes on one home lose no change", async ({ run, dir }) => {
  const [desk, twin] = [false, true].map((native) => new Device({ run, dir }, "desk", { native }));
  restoreFixture(desk);
  for (const verb of ["deny", "allow", "deny", "allow"]) {
    await Promise.all(
      GRANTS.map((grant, at) => [desk, twin][at % 2].devices(verb, "laptop", grant)),
    );
    expect(await twin.devices()).toMatchObject([{ grants: verb === "allow" ? GRANTS : [] }]);
  }
});
