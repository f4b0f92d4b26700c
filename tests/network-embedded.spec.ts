// The relay that a code's maker runs when none is set.

import { execFileSync } from "node:child_process";
import { get } from "node:http";
import { which } from "../scripts/lib/programs.mjs";
import { expect } from "./support/fixtures.ts";
import { test } from "./support/machines.ts";

const execute = ([program, ...args]: string[]) => execFileSync(program, args);
const ip = (words: string) => [which("ip"), ...words.split(" ")];

test("it answers its own network only, and checks its number", async ({ run, machine }) => {
  const { there, address } = await machine();
  // The test's namespace stands for a router, and for an address behind it.
  const [router, beyond] = [address.replace(/2$/, "1"), address.replace(/^10\.98/, "10.97")];
  execute(ip(`address replace ${beyond}/32 dev lo`));
  execute(there.wrap(ip(`route add default via ${router}`)));

  const { code, link } = await run(["send", "--text", "hello"], there).event("code");
  const health = (localAddress: string) =>
    new Promise((resolve) => {
      const options = { host: address, port: new URL(link).port, path: "/health", localAddress };
      get(options, (response) => resolve(response.resume().statusCode)).on("error", (error) =>
        resolve(error.code),
      );
    });
  expect([await health(router), await health(beyond)]).toEqual([200, "ECONNRESET"]);
  expect(code).toMatch(/^\d{5}-/);
  const weighted = [...code.slice(0, 5)].map((digit, place) => Number(digit) * (5 - place));
  expect(weighted.reduce((sum, term) => sum + term) % 11).toBe(0);
});
