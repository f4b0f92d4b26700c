// What clients and the relay say to each other, and the limits that are part of that protocol.

export const MAX_BINARY_BYTES = 257 * 1024;
export const MAX_TEXT_LENGTH = 1024;
/** The longest that a seat is kept for a client whose socket has ended. */
export const MAX_AWAY_SECONDS = 900;
export const PING = "ping";
export const PONG = "pong";

export const REFUSALS = {
  noSuchRoom: "Nobody is waiting with that code. Check its number, or ask for a new code.",
  roomFull: "Someone else has already taken that place. Ask for a new code.",
  replaced: "A newer connection took this one's place.",
  expired: "The room was closed because nothing happened in it for too long.",
  unauthorized:
    "This relay is private. Use a link, or ask whoever runs it for the access token, and add ?access=TOKEN to the relay's address.",
  rateLimited: "Too many requests in too short a time. Wait a minute and try again.",
  tooManyRooms: "This address has too many rooms open. Close some and try again.",
  tooLarge: "A message was larger than the relay allows.",
  overrun: "One side fell too far behind in receiving, so the room was closed.",
  badRequest: "The relay did not understand the request. Update SkyBridge on both ends.",
};

export type Refusal = keyof typeof REFUSALS;
export type Seat = "a" | "b";

export interface IceServer {
  urls: string[];
  username?: string;
  credential?: string;
}

/** What is known of the other seat. */
export interface PeerNews {
  /** For how many seconds the seat is kept without a socket. */
  away?: number;
  /** Its client has left on purpose. */
  quit?: true;
}

interface Welcome extends PeerNews {
  room: string;
  peer: boolean;
  embedded: boolean;
  iceServers: IceServer[];
  /** The client's own seat will be kept, as it asked. */
  kept?: true;
  ticket?: string;
  pass?: string;
}

export type Notice =
  | ({ type: "welcome" } & Welcome)
  | ({ type: "peerJoined" | "peerLeft" } & PeerNews)
  | { type: "mark"; token: string }
  | { type: "refused"; reason: Refusal; message: string };

export type Payload = ArrayBuffer | Uint8Array;

/** The part of a WebSocket that Node and Workers have in common. */
export interface Socket {
  send(message: string | Payload): void;
  close(code: number, reason?: string): void;
}

const POLICY_VIOLATION = 1008;

export function refusalNotice(reason: Refusal): string {
  return JSON.stringify({ type: "refused", reason, message: REFUSALS[reason] } satisfies Notice);
}

/** Refusals travel over the socket, because a browser cannot see an HTTP status. */
export function refuse(socket: Socket, reason: Refusal): void {
  socket.send(refusalNotice(reason));
  socket.close(POLICY_VIOLATION, reason);
}

export interface SeatRequest {
  kind: "code" | "named";
  /** Absent when the relay is to pick a code number. */
  room?: string;
  seat: Seat;
  token: string;
  /** For how many seconds to keep the seat if the socket ends. */
  away?: number;
  /** Only the seat that this token already has will do. */
  isBack?: boolean;
}

export const ROOMS_PATH = "/v1/rooms/";
export const NAMED_ROOM = /^[0-9a-f]{32}$/;

/** The number that a code's maker had before it lost its socket, and would like again. */
export function wantedNumber(url: URL): string | undefined {
  return /^[1-9]\d{0,8}$/.exec(url.searchParams.get("number") ?? "")?.[0];
}

export function parseSeatRequest(url: URL): SeatRequest | undefined {
  const token = url.searchParams.get("token") ?? "";
  if (!url.pathname.startsWith(ROOMS_PATH) || !/^[0-9a-f]{16,64}$/i.test(token)) return undefined;
  const room = url.pathname.slice(ROOMS_PATH.length);
  const seconds = /^[1-9]\d{0,8}$/.exec(url.searchParams.get("away") ?? "")?.[0];
  const away = seconds ? Math.min(Number(seconds), MAX_AWAY_SECONDS) : undefined;
  if (room === "new") return { kind: "code", seat: "a", token, away };
  const seat = url.searchParams.get("seat");
  const isBack = url.searchParams.has("back");
  if (/^\d{1,10}$/.test(room)) {
    return { kind: "code", room, seat: isBack && seat === "a" ? "a" : "b", token, away, isBack };
  }
  if (NAMED_ROOM.test(room) && (seat === "a" || seat === "b")) {
    return { kind: "named", room, seat, token, away, isBack };
  }
  return undefined;
}
