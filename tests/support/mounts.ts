import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { test } from "./fixtures.ts";

/** Mounts a file system in a namespace of its own, which others reach through `/proc`. */
export async function mountPrivately(point: string, mountArgs: string) {
  const unshare = process.getuid?.() === 0 ? ["--mount"] : ["--mount", "--map-root-user"];
  const probe = spawnSync("unshare", [...unshare, "mount", "-t", "tmpfs", "none", point]);
  test.skip(probe.status !== 0, "needs a mount namespace");
  const shell = spawn("unshare", [...unshare, "sh"]);
  const mount = async (args: string) => {
    shell.stdin.write(`mount ${args} '${point}'; echo $?\n`);
    const [status] = await once(shell.stdout, "data");
    if (Number(status) === 0) return;
    shell.stdin.end();
    test.skip(true, `cannot mount ${args}`);
  };
  await mount(mountArgs);
  // A FUSE driver runs until it is unmounted.
  const unmount = () => shell.stdin.end(`umount -l '${point}'\n`);
  return { root: `/proc/${shell.pid}/root`, mount, unmount };
}
