// Sharing a desktop from start to end: consent, the picture, and how it stops.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { expectSamePixels, openLink, screenOf, test, view } from "./support/desktop.ts";
import { expect, needsWebRtc } from "./support/fixtures.ts";

for (const path of ["relay", "webrtc"]) {
  test(`the page works a real terminal and shows it exactly, over ${path}`, async ({
    page,
    demo,
    expectFile,
  }) => {
    if (path === "webrtc") needsWebRtc();
    const { host, display } = await demo();
    const screen = await view(page, host, path);
    await expect(screen).toHaveJSProperty("width", 1280);
    await expectSamePixels(page, display);

    await screen.click();
    await page.keyboard.type("echo 'Hello, World!' > typed\n");
    await expectFile("typed", "Hello, World!\n");
    await expectSamePixels(page, display);

    await page.keyboard.type("for n in $(seq 50); do echo $n $PWD; sleep .01; done; >listed\n");
    await expectFile("listed", "");
    await expectSamePixels(page, display);

    const atBottom = await display.hash();
    await page.mouse.wheel(0, -240);
    await expect.poll(() => display.hash()).not.toBe(atBottom);
    await expectSamePixels(page, display);
    const paths = host.events().filter(({ event }) => event === "connected" || event === "path");
    expect(paths.at(-1).path).toBe(path);

    await page.getByRole("button", { name: "Disconnect" }).click();
    await host.expectStatus(0);
  });
}

test("with no relay set, the link leads to the host's own", async ({ page, demo }) => {
  const { host, display } = await demo(["--yes"], { relay: null });
  await view(page, host);
  await expectSamePixels(page, display);
});

test("nothing is shown until the host agrees, and Ctrl-C ends it", async ({ page, demo }) => {
  const { host, display } = await demo([], { input: null });
  await openLink(page, host);
  expect(await host.event("consent")).toMatchObject({ control: true });
  await expect(page.getByText("Waiting for the host to let you in")).toBeVisible();
  await expect(screenOf(page)).toBeHidden();

  host.child.stdin.write("y\n");
  await expectSamePixels(page, display);

  // A terminal signals the native program as well as the command line, which passes it on.
  const [peer] = await childrenOf(host.child.pid);
  process.kill(peer, "SIGINT");
  host.kill("SIGINT");
  await host.expectStatus(0);
  await expect(page.getByText("The host stopped sharing").first()).toBeVisible();
});

test("a refusal is shown at both ends", async ({ page, demo }) => {
  const { host } = await demo([], { input: "n\n" });
  await openLink(page, host);
  await host.expectStatus(1, "declined");
  await expect(page.getByText("declined to share").first()).toBeVisible();
  await expect(screenOf(page)).toBeHidden();
});

test("a view-only viewer sees the host's pointer and cannot move it", async ({ page, demo }) => {
  const { host, display } = await demo(["--yes", "--view-only"]);
  const screen = await view(page, host);
  await display.run("xdotool", "mousemove", "40", "300");
  const recorded = await display.recordInput();
  await screen.click();
  await page.keyboard.type("abc");

  await display.run("xdotool", "key", "z");
  await expect.poll(recorded).toBe("+z -z");
  expect(await display.pointer()).toEqual({ x: 40, y: 300 });
  await expect(page.locator(".desktop-view-pointer")).toBeVisible();
  await expectSamePixels(page, display);
});

test("a display that goes away is reported at both ends", async ({ page, demo, run }) => {
  const owner = await demo();
  const host = run(["host", "--yes"], { env: owner.display.env });
  await view(page, host);
  await owner.host.kill("SIGTERM");
  await host.expectStatus(1, "internal");
  await expect(page.getByText("X display stopped working").first()).toBeVisible();
});

test("the demo admits nobody without its cookie, and ends with a killed host", async ({ demo }) => {
  const { host, display } = await demo();
  display.env.XAUTHORITY = "/dev/null";
  await expect(display.hash()).rejects.toThrow("Authorization required");

  const [peer] = await childrenOf(host.child.pid);
  const programs = await childrenOf(peer);
  expect(programs).toHaveLength(3);
  process.kill(peer, "SIGKILL");
  await host.expectStatus(1, "internal");
  await expect.poll(() => programs.map(isRunning)).not.toContain(true);
});

test("killing the command line ends the native program", async ({ demo }) => {
  const { host } = await demo();
  const [peer] = await childrenOf(host.child.pid);
  host.kill("SIGKILL");
  await expect.poll(() => isRunning(peer)).toBe(false);
});

const NO_SESSION = { DISPLAY: "", WAYLAND_DISPLAY: "", XDG_SESSION_TYPE: "" };
const OBSTACLES = [
  { env: {}, cause: "DISPLAY is not set" },
  { env: { DISPLAY: "nonsense" }, cause: "Cannot open the X display nonsense" },
  { env: { WAYLAND_DISPLAY: "wayland-0", DISPLAY: "nonsense" }, cause: "Wayland session" },
  // Run directly, since the command line adds Node's own folder to PATH.
  {
    env: { PATH: "/nonexistent" },
    flags: ["--demo"],
    native: true,
    cause: "apt install xvfb openbox xterm",
  },
  { env: { SKYBRIDGE_PEER: "/nonexistent" }, cause: "needs skybridge-peer" },
];
for (const { env, flags = [], native, cause } of OBSTACLES) {
  test(`host says "${cause}" before it makes a code`, async ({ run }) => {
    const host = run(["host", ...flags], { env: { ...NO_SESSION, ...env }, native });
    await host.expectStatus(1, "unsupported");
    expect(host.events()).toMatchObject([{ message: expect.stringContaining(cause) }]);
  });
}

async function childrenOf(pid: number) {
  const children = await readFile(`/proc/${pid}/task/${pid}/children`, "utf8");
  return children.trim().split(" ").map(Number);
}

/** A process that has ended loses its link to its program, even before it is reaped. */
function isRunning(pid: number) {
  return existsSync(`/proc/${pid}/exe`);
}
