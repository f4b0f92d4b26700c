// What the help says is tested in crates/core/command/tests. Here both real programs print it.

import { expect, test } from "./support/fixtures.ts";

test("both programs have the same help for every command", async ({ run }) => {
  async function printed(args: string[]) {
    const [node, native] = await Promise.all(
      [false, true].map(async (native) => {
        const cli = run(args, { native, json: false });
        await cli.expectStatus(0);
        return cli.stdout.toString();
      }),
    );
    const named = (text: string) => text.replaceAll("skybridge-peer", "skybridge");
    expect(named(native), args.join(" ")).toBe(named(node));
    return node;
  }

  const commands: string[][] = [[]];
  for (const command of commands) {
    const page = await printed([...command, "--help"]);
    const list = /^Commands:\n(.*?)\n\n/ms.exec(page)?.[1] ?? "";
    for (const [, name] of list.matchAll(/^ {2}(\S+)/gm)) commands.push([...command, name]);
  }
  expect(commands.map((words) => words.join(" "))).toEqual(
    expect.arrayContaining(["send", "devices allow", "host", "relay", "audit verify", "doctor"]),
  );
  await printed(["-h"]);
  await printed(["--version"]);
});
