// Programs on the host that copy and paste as editors and password managers do.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import type { XDisplay } from "./desktop.ts";

const EDITOR = `
wm geometry . 1280x720+0+0
pack [text .t] -fill both -expand 1
bind .t <<Paste>> {
  catch {set clip [clipboard get]; catch {.t delete sel.first sel.last}; .t insert insert $clip}
  break
}
# Tk tells X of a copy or a selection only if the last one was another program's.
proc announce {selection} {selection clear -selection $selection}
proc copy {args} {
  announce CLIPBOARD
  clipboard clear
  foreach {type value} $args {clipboard append -type $type $value}
}
proc select {end} {announce PRIMARY; .t tag add sel 1.0 $end}
tkwait visibility .t
focus -force .t
`;

/** A Tk text editor that covers the screen. The result runs Tcl in it. It ends with the display. */
export async function openEditor({ env }: XDisplay) {
  const wish = spawn("wish", {
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "ignore"],
  });
  const lines = createInterface(wish.stdout)[Symbol.asyncIterator]();
  const run = async (script: string): Promise<string> => {
    wish.stdin.write(`catch {${script}} result; puts $result; flush stdout\n`);
    return (await lines.next()).value;
  };
  await run(EDITOR);
  return run;
}

/** Offers these types on a compositor's clipboard, and counts the programs that ask for one. */
export async function offerOnWayland(socketPath: string, types: string[]) {
  const [DISPLAY, REGISTRY, SYNC, SEAT, MANAGER, SOURCE, DEVICE, DONE] = [1, 2, 3, 4, 5, 6, 7, 8];
  const socket = connect(socketPath).on("error", () => {});
  const word = (value: number) => Buffer.from(Uint32Array.of(value).buffer);
  const encode = (value: number | string) =>
    typeof value === "number"
      ? word(value)
      : Buffer.concat([word(value.length + 1), Buffer.from(value)], 8 + (value.length & ~3));
  const ask = (object: number, opcode: number, ...args: (number | string)[]) => {
    const body = Buffer.concat(args.map(encode));
    socket.write(Buffer.concat([word(object), word(((8 + body.length) << 16) | opcode), body]));
  };
  const offer = { requests: 0 };
  const globals = new Map<string, number>();
  let unread = Buffer.alloc(0);
  socket.on("data", (data: Buffer) => {
    unread = Buffer.concat([unread, data]);
    while (unread.length >= 8 && unread.length >= unread.readUInt16LE(6)) {
      const [object, opcode] = [unread.readUInt32LE(0), unread.readUInt16LE(4)];
      if (object === REGISTRY && opcode === 0) {
        const name = unread.toString("latin1", 16, 15 + unread.readUInt32LE(12));
        globals.set(name, unread.readUInt32LE(8));
      }
      if (object === SOURCE && opcode === 0) offer.requests++;
      if (object === SYNC || object === DONE) socket.emit("synced");
      unread = unread.subarray(unread.readUInt16LE(6));
    }
  });
  const bind = (name: string, id: number) => ask(REGISTRY, 0, globals.get(name), name, 1, id);

  ask(DISPLAY, 1, REGISTRY);
  ask(DISPLAY, 0, SYNC);
  await once(socket, "synced");
  bind("wl_seat", SEAT);
  bind("zwlr_data_control_manager_v1", MANAGER);
  ask(MANAGER, 0, SOURCE);
  for (const type of types) ask(SOURCE, 0, type);
  ask(MANAGER, 1, DEVICE, SEAT);
  ask(DEVICE, 0, SOURCE);
  ask(DISPLAY, 0, DONE);
  await once(socket, "synced");
  return offer;
}
