// Keeps two transfers out of one staging folder, with a lock that the system frees when its
// process dies. Node has no `flock`, so each system needs its own kind.

import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { errorCode } from "./errors.ts";
import { succeeds } from "./io.ts";
import { nameTaken } from "./names.ts";

type Release = () => void;

export interface Claim {
  /** The permission bits that the umask leaves. */
  allowedMode: number;
  release: Release;
}

const O_EXLOCK = process.platform === "win32" ? 0x1000_0000 : 0x20;

/** Throws `EEXIST` if the folder is not to be had. */
export async function claim(folder: string, fresh: boolean): Promise<Claim> {
  if (fresh) fs.mkdirSync(folder, { mode: 0o700 });
  const release = await lock(folder);
  try {
    return { allowedMode: prepare(folder), release };
  } catch (thrown) {
    release();
    // One that was there before is another user's, or has just been removed.
    throw fresh ? thrown : nameTaken();
  }
}

/** Gives the permission bits that the umask leaves. */
function prepare(folder: string): number {
  // An earlier version left it open to others.
  if (fs.lstatSync(folder).mode & 0o077) succeeds(() => fs.chmodSync(folder, 0o700));
  for (const path of fs.readdirSync(folder).map((name) => join(folder, name))) {
    const stats = fs.lstatSync(path);
    // A run was killed as it named this file, which must not be written to again.
    if (stats.isFile() && stats.nlink > 1) fs.unlinkSync(path);
  }
  // Asking Node for the umask is deprecated, and a new folder shows it.
  const probe = join(folder, "umask");
  succeeds(() => fs.rmdirSync(probe));
  fs.mkdirSync(probe);
  const { mode } = fs.statSync(probe);
  fs.rmdirSync(probe);
  return mode & 0o777;
}

async function lock(folder: string): Promise<Release> {
  try {
    return process.platform === "linux" ? await bindName(folder) : lockFile(folder);
  } catch (thrown) {
    const isTaken = ["EADDRINUSE", "EAGAIN", "EBUSY", "EEXIST", "ENOENT"];
    if (isTaken.includes(errorCode(thrown) ?? "")) throw nameTaken();
    // A sandbox or a network share may have no such locks, which is no reason to refuse files.
    return () => {};
  }
}

/** The folder is kept open, so that no new one gets its number while the lock has it. */
async function bindName(folder: string): Promise<Release> {
  const fd = fs.openSync(folder, "r");
  const server = createServer((socket) => socket.destroy()).unref();
  const release = () => {
    server.close();
    fs.closeSync(fd);
  };
  try {
    const { dev, ino } = fs.fstatSync(fd, { bigint: true });
    // Versions of Node differ in whether they pad the name, so it fills the address.
    await once(server.listen(`\0skybridge-claim-${dev}-${ino}`.padEnd(108, "-")), "listening");
    // Its last holder may have removed it just before letting go.
    if (fs.lstatSync(folder, { bigint: true }).ino !== ino) throw nameTaken();
    return release;
  } catch (thrown) {
    release();
    throw thrown;
  }
}

function lockFile(folder: string): Release {
  const { O_CREAT, O_RDWR, O_NONBLOCK } = fs.constants;
  const fd = fs.openSync(join(folder, "lock"), O_CREAT | O_RDWR | O_NONBLOCK | O_EXLOCK);
  return () => fs.closeSync(fd);
}
