// Who may use a private relay. Whoever has its token may do anything, and a code's maker is given
// two lesser credentials to hand on. The relay signs them with the token, and so stores neither.
//
// A ticket goes in the link, and admits only to the seat opposite that maker. A pass goes to a
// device that is being paired, and admits to named rooms, but never opposite another guest.

import type { Refusal, SeatRequest } from "./protocol.ts";
import { hex, sameSecret } from "./secrets.ts";
import type { Settings } from "./settings.ts";

type Credential = "ticket" | "pass";

export interface Access {
  /** What was shown in place of the token. */
  guest?: Credential;
  /** The ticket that was shown, or the one that admits to the seat opposite. */
  ticket?: string;
  pass?: string;
}

const CREDENTIAL = /^(ticket|pass)-([0-9a-f]{16})[0-9a-f]{16}$/;

export function grantsAccess({ accessToken }: Settings, offered: string | null): boolean {
  return accessToken === undefined || sameSecret(offered ?? "", accessToken);
}

/** Nothing if `offered` does not allow this request. */
export async function accessFor(
  { accessToken }: Settings,
  offered: string,
  { kind, seat, token }: SeatRequest,
): Promise<Access | undefined> {
  if (accessToken === undefined) return {};
  const issue = async (type: Credential, id: string) =>
    `${type}-${id}${await sign(accessToken, `${type} ${id}`)}`;

  if (sameSecret(offered, accessToken)) {
    // A client keeps its seat's token from room to room, so its ticket follows it.
    const id = await sign(accessToken, `seat ${token}`);
    return { ticket: await issue("ticket", id), pass: await issue("pass", id) };
  }
  const [, name, id] = CREDENTIAL.exec(offered) ?? [];
  const guest = name === "ticket" ? "ticket" : "pass";
  if (!id || !sameSecret(offered, await issue(guest, id))) return undefined;
  if (guest === "pass") return kind === "named" ? { guest } : undefined;
  return kind === "named" || seat === "b" ? { guest, ticket: offered } : undefined;
}

/** Why a visitor may not sit opposite `other`, if there is a reason. */
export function refusalOfGuest({ guest, ticket }: Access, other?: Access): Refusal | undefined {
  if (guest && other?.guest) return "unauthorized";
  const isMisplaced = guest === "ticket" && !sameSecret(ticket ?? "", other?.ticket ?? "-");
  return isMisplaced ? "noSuchRoom" : undefined;
}

/** 64 bits of HMAC-SHA256. */
async function sign(secret: string, text: string): Promise<string> {
  const encoder = new TextEncoder();
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", encoder.encode(secret), hmac, false, ["sign"]);
  return hex(new Uint8Array(await crypto.subtle.sign(hmac, key, encoder.encode(text)), 0, 8));
}
