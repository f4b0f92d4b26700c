// What a private relay allows to those who lack its token.

import { describe, expect, test } from "vitest";
import { Client, expectForwarding, hex, useRelay } from "./client.ts";
import { RUNTIMES } from "./runtimes.ts";

const access = "a long random token";
const settings = { accessToken: access, turnUrls: "turn:turn.test", turnSecret: "secret" };

describe.each(RUNTIMES)("a private relay on $name", ({ start }) => {
  const relay = useRelay(() => start({ settings }));
  const dial = (room: string, query) => new Client(relay, room, { query });
  const hasTurn = ({ iceServers }) => iceServers.some(({ credential }) => credential);

  async function makeCode() {
    const token = hex();
    const maker = dial("new", { access, token });
    return { maker, token, ...(await maker.welcomed()) };
  }

  test("a ticket admits to its own code's room, and to nothing else", async () => {
    const [{ maker, room, ticket }, other] = [await makeCode(), await makeCode()];
    await dial("new", { access: ticket }).refused("unauthorized");
    await dial(other.room, { access: ticket }).refused("noSuchRoom");
    await dial(hex(), { access: ticket, seat: "a" }).refused("noSuchRoom");
    await dial(room, { access: ticket.replace("ticket", "pass") }).refused("unauthorized");
    await dial(room, { access: `ticket-${hex()}` }).refused("unauthorized");
    const headers = { Authorization: `Bearer ${ticket}` };
    expect((await fetch(`${relay.url}/metrics`, { headers })).status).toBe(401);

    const joiner = dial(room, { access: ticket });
    const welcome = await joiner.welcomed();
    expect([welcome.ticket, welcome.pass, hasTurn(welcome)]).toEqual([undefined, undefined, false]);
    await expectForwarding(maker, joiner);
  });

  test("a ticket is worthless once its number is someone else's", async () => {
    const { maker, room, ticket } = await makeCode();
    await maker.leave();
    expect(await dial("new", { access, number: room }).welcomed()).toMatchObject({ room });
    await dial(room, { access: ticket }).refused("noSuchRoom");
  });

  test("a ticket follows its maker to the room where a session resumes", async () => {
    const { token, ticket } = await makeCode();
    const [ours, theirs] = [hex(), hex()];
    await dial(ours, { access, token, seat: "a" }).welcomed();
    await dial(theirs, { access, seat: "a" }).welcomed();
    await dial(ours, { access: ticket, seat: "b" }).welcomed();
    await dial(theirs, { access: ticket, seat: "b" }).refused("noSuchRoom");
  });

  test("a pass meets only those who have the token, and only in named rooms", async () => {
    const { room: number, pass } = await makeCode();
    await dial("new", { access: pass }).refused("unauthorized");
    await dial(number, { access: pass }).refused("unauthorized");

    const room = hex();
    const guest = dial(room, { access: pass, seat: "a" });
    expect(hasTurn(await guest.welcomed())).toBe(false);
    await dial(room, { access: pass, seat: "b" }).refused("unauthorized");
    const owner = dial(room, { access, seat: "b" });
    await owner.welcomed();
    await expectForwarding(guest, owner);
  });
});
