import { afterEach, expect, test, vi } from "vitest";
import { limitedClient } from "../../relay/src/clients.ts";
import { isDirectory } from "../../relay/src/directory.ts";
import { IceSource } from "../../relay/src/ice.ts";
import { parseSeatRequest, wantedNumber } from "../../relay/src/protocol.ts";
import { Room } from "../../relay/src/room.ts";
import { DEFAULTS, parseSettings, SETTINGS, SettingError } from "../../relay/src/settings.ts";
import { fuzz } from "./mutations.ts";

const TOKEN = "ab".repeat(16);

afterEach(() => vi.unstubAllGlobals());

test("a request for a seat names a plain room, or none", () => {
  const rooms = ["new?number=42&", "42?", "42?seat=a&back=1&away=660&", `${TOKEN}?seat=b&`];
  return fuzz(
    rooms.map((room) => `v1/rooms/${room}token=${TOKEN}`),
    (path) => {
      const url = new URL(`http://relay/${path}`);
      const { room = "1", token = TOKEN } = parseSeatRequest(url) ?? {};
      expect(`${room} ${token} ${wantedNumber(url) ?? 1}`).toMatch(/^\w{1,32} \w{16,64} \d{1,9}$/);
    },
  );
});

test("settings are usable or refused", () => {
  const names = Object.keys(SETTINGS);
  const honest = {
    ...DEFAULTS,
    stunUrls: "stun:a.test:3478, stuns:[::1]",
    turnUrls: "turn:a.test?transport=tcp",
  };
  return fuzz(
    [names.map((name) => honest[name] ?? "word").join("|")],
    (text) => {
      const values = text.split("|");
      const settings = parseSettings(Object.fromEntries(names.map((it, at) => [it, values[at]])));
      const isUsable = (name) => Number.isInteger(settings[name]) && settings[name] > 0;
      expect(Object.keys(DEFAULTS).every(isUsable)).toBe(true);
    },
    SettingError,
  );
});

test("any forwarded address is some client, and a list of hops is one word", async () => {
  await fuzz(["::ffff:192.0.2.1", "2001:db8::1", "2001:db8:1:2:3:4:5:6"], (address) => {
    const client = limitedClient({ ...DEFAULTS, limitsLoopback: true }, address);
    expect(client).toMatch(/^[\d.]+$|^[^:]+(:[^:]+){3}$/);
  });
  await fuzz(["skybridge-directory:1:ab-_9\n"], (text) => {
    if (isDirectory(text)) expect(text.trimEnd()).not.toMatch(/[\s<"]/);
  });
});

test("a client's text is passed over, or costs it its seat", () =>
  fuzz([`{"type":"ack","token":"${TOKEN}"}`], (text) => {
    const socket = { send() {}, close() {} };
    const left = (_sitter, why) => expect(["badRequest", "tooLarge"]).toContain(why);
    const room = new Room(parseSettings({}), { left, wakeAt() {} });
    room.join(socket, { kind: "code", room: "7", seat: "a", token: TOKEN, iceServers: [] }, 0);
    room.receive(socket, text, 0);
  }));

test("the TURN service's answer gives sound servers, or none", () => {
  const settings = parseSettings({ turnKeyId: "id", turnApiToken: "token" });
  const servers = [
    { urls: "stun:a.test" },
    { urls: ["turn:a.test"], username: "", credential: "" },
  ];
  return fuzz([JSON.stringify({ iceServers: servers })], async (text) => {
    vi.stubGlobal("fetch", async () => ({ ok: true, text: async () => text }));
    const given = await new IceSource(settings, () => {}).servers(0);
    const fields = given.flatMap(({ urls, ...login }) => [...urls, ...Object.values(login)]);
    expect(fields.filter((field) => typeof field !== "string")).toEqual([]);
  });
});
