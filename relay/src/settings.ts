// What an operator can set. The same names serve as flags and variables on Node, and as a
// Worker's variables and secrets.

export interface Settings {
  accessToken?: string;
  stunUrls: string[];
  coturn?: { urls: string[]; secret: string };
  cloudflareTurn?: { keyId: string; apiToken: string; apiUrl: string };
  turnSeconds: number;
  roomsPerClient: number;
  joinsPerMinute: number;
  /** The relay's own machine is held to a client's limits only when the operator has set one. */
  limitsLoopback: boolean;
  messagesPerSecond: number;
  codeSeconds: number;
  idleSeconds: number;
}

export const SETTINGS = {
  accessToken: "make the relay private: clients must know this secret",
  stunUrls: "STUN servers to hand out, separated by commas",
  turnUrls: "addresses of your coturn server, separated by commas; TURN needs an access token",
  turnSecret: "coturn's static-auth-secret",
  turnKeyId: "key ID for Cloudflare's TURN service",
  turnApiToken: "that key's API token",
  turnApiUrl: "where that service's API is, if not at Cloudflare",
  turnSeconds: "how long TURN credentials last",
  roomsPerClient: "seats that one address may hold at once",
  joinsPerMinute: "connections that one address may make a minute",
  messagesPerSecond: "messages under 4 KiB that one seat may send a second",
  codeSeconds: "how long a code waits to be used",
  idleSeconds: "how long any other room lasts with no traffic",
};

export type SettingName = keyof typeof SETTINGS;
export type RawSettings = Partial<Record<SettingName, string>>;

export const DEFAULTS = {
  turnSeconds: 4 * 3600,
  roomsPerClient: 128,
  joinsPerMinute: 240,
  messagesPerSecond: 20_000,
  codeSeconds: 3600,
  idleSeconds: 24 * 3600,
};

/** Keeps every delay within what a timer can hold. */
const MAX_NUMBER = 2_000_000;

export class SettingError extends Error {}

export function flagOf(name: SettingName): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function variableOf(name: SettingName): string {
  return `SKYBRIDGE_RELAY_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

export function fromVariables(variables: object): RawSettings {
  const values = new Map(Object.entries(variables));
  const names = Object.keys(SETTINGS) as SettingName[];
  return Object.fromEntries(names.map((name) => [name, values.get(variableOf(name))?.toString()]));
}

export function parseSettings(raw: RawSettings): Settings {
  // An unset shell variable must not turn a private relay into a public one.
  if (raw.accessToken === "") throw invalid("accessToken", "must not be empty");
  requireTogether(raw, "turnUrls", "turnSecret");
  requireTogether(raw, "turnKeyId", "turnApiToken");
  const { turnSecret, turnKeyId, turnApiToken } = raw;
  const apiUrl = raw.turnApiUrl || "https://rtc.live.cloudflare.com";
  return {
    accessToken: raw.accessToken,
    stunUrls: raw.stunUrls === "none" ? [] : urls(raw, "stunUrls", "stun"),
    coturn: turnSecret ? { urls: urls(raw, "turnUrls", "turn"), secret: turnSecret } : undefined,
    cloudflareTurn:
      turnKeyId && turnApiToken ? { keyId: turnKeyId, apiToken: turnApiToken, apiUrl } : undefined,
    turnSeconds: wholeNumber(raw, "turnSeconds"),
    roomsPerClient: wholeNumber(raw, "roomsPerClient"),
    joinsPerMinute: wholeNumber(raw, "joinsPerMinute"),
    limitsLoopback: Boolean(raw.roomsPerClient || raw.joinsPerMinute),
    messagesPerSecond: wholeNumber(raw, "messagesPerSecond"),
    codeSeconds: wholeNumber(raw, "codeSeconds"),
    idleSeconds: wholeNumber(raw, "idleSeconds"),
  };
}

function invalid(name: SettingName, problem: string): SettingError {
  return new SettingError(`${flagOf(name)} (${variableOf(name)}) ${problem}.`);
}

function requireTogether(raw: RawSettings, first: SettingName, second: SettingName): void {
  if (raw[first] && !raw[second]) throw invalid(second, `is needed with ${flagOf(first)}`);
  if (raw[second] && !raw[first]) throw invalid(first, `is needed with ${flagOf(second)}`);
}

function wholeNumber(raw: RawSettings, name: keyof typeof DEFAULTS): number {
  const value = Number(raw[name] || DEFAULTS[name]);
  if (Number.isInteger(value) && value >= 1 && value <= MAX_NUMBER) return value;
  throw invalid(name, `must be a whole number from 1 to ${MAX_NUMBER}`);
}

function urls(raw: RawSettings, name: SettingName, scheme: string): string[] {
  const list = (raw[name] ?? "").split(/[\s,]+/).filter(Boolean);
  if (list.every((url) => new RegExp(`^${scheme}s?:[^/]+$`).test(url))) return list;
  throw invalid(name, `must list addresses such as ${scheme}:example.org:3478`);
}
