// A 1080p display with a terminal on it, shared by SkyBridge or by TigerVNC, and a page to view it.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { installFromNpm } from "../../scripts/lib/node-tools.mjs";
import { until } from "../lib/wait.ts";
import { HEIGHT, WIDTH } from "./film.ts";
import { installProbe } from "./probe.ts";

const FIRST_DISPLAY = 240;
export const NO_VNC_PORT = 6080;
const XTERM = "-geometry 160x56+0+0 -fa monospace -fs 11 -b 0 -bw 0".split(" ");

export function installNoVnc(): Promise<string> {
  return installFromNpm("novnc-1.7.0", ["@novnc/novnc@1.7.0"]);
}

export class Display {
  readonly name: string;
  readonly #vncSocket: string;
  readonly #programs: ChildProcess[] = [];

  private constructor(name: string) {
    this.name = name;
    this.#vncSocket = join(tmpdir(), `skybridge-vnc${name}`);
  }

  static async start(server: "Xvfb" | "Xtigervnc"): Promise<Display> {
    const socket = (number: number) => `/tmp/.X11-unix/X${number}`;
    let number = FIRST_DISPLAY;
    while (existsSync(socket(number)) || existsSync(`/tmp/.X${number}-lock`)) number++;
    const display = new Display(`:${number}`);
    const size = `${WIDTH}x${HEIGHT}`;
    const flags =
      server === "Xvfb"
        ? `-screen 0 ${size}x24`
        : `-geometry ${size} -depth 24 -SecurityTypes None -rfbport -1 -rfbunixpath ${display.#vncSocket}`;
    display.run(server, [display.name, ...`${flags} -dpi 96 -nolisten tcp -noreset`.split(" ")]);
    await until(`${server} is up`, () => existsSync(socket(number)));
    const terminal = join(import.meta.dirname, "terminal.ts");
    display.run("xterm", [...XTERM, "-e", process.execPath, terminal]);
    return display;
  }

  run(program: string, args: string[]): ChildProcess {
    const child = spawn(program, args, { env: this.#env(), stdio: ["ignore", "pipe", "ignore"] });
    this.#programs.unshift(child);
    return child;
  }

  /** The command that serves a TigerVNC display to browsers. */
  async noVncServer(): Promise<[string, ...string[]]> {
    const folder = join(await installNoVnc(), "node_modules/@novnc/novnc");
    const script = join(import.meta.dirname, "novnc-server.ts");
    return [process.execPath, script, folder, this.#vncSocket, String(NO_VNC_PORT)];
  }

  /** Rows of BGRX, as X's own tool reads them. */
  dump(): Buffer {
    const options = { env: this.#env(), maxBuffer: 2 ** 26 };
    return execFileSync("xwd", ["-root", "-silent"], options).subarray(-WIDTH * HEIGHT * 4);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const program of this.#programs) if (program.kill()) await once(program, "exit");
  }

  #env() {
    return { ...process.env, DISPLAY: this.name, XDG_SESSION_TYPE: "x11" };
  }
}

/** Opens a viewer with room for the whole screen, and gives its terminal the keyboard. */
export async function view(page: Page, url: string): Promise<void> {
  await page.setViewportSize({ width: WIDTH, height: HEIGHT + 120 });
  await page.addInitScript(installProbe);
  await page.goto(url);
  await until("the terminal is shown", () => page.evaluate(() => probe.mark > 0), { everyMs: 200 });
  await page.locator("canvas").click({ position: { x: 1400, y: 990 } });
}
