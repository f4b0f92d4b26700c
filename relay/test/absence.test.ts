// Seats that are kept for a client whose socket has ended.

import { describe, expect, test } from "vitest";
import { Client, expectForwarding, hex, useRelay } from "./client.ts";
import { RUNTIMES } from "./runtimes.ts";

const patient = (away = "660") => ({ token: hex(), away });

describe.each(RUNTIMES)("on $name", ({ start }) => {
  const relay = useRelay(() => start());

  async function enter(room: string, query = {}) {
    const client = new Client(relay, room, { query });
    return Object.assign(client, { welcome: await client.welcomed() });
  }

  async function meet(own = patient(), theirs = patient()) {
    const maker = await enter("new", own);
    const { room } = maker.welcome;
    const joiner = await enter(room, theirs);
    expect(await maker.next()).toEqual({ type: "peerJoined", away: Number(theirs.away) });
    return { maker, joiner, room };
  }

  test("a code waits for its maker, and so does a joiner", async () => {
    const query = patient();
    const maker = await enter("new", query);
    const { room, kept } = maker.welcome;
    expect(kept).toBe(true);
    await maker.leave();
    if ("evict" in relay) await relay.evict(room);

    expect((await enter("new", { number: room })).welcome.room).not.toBe(room);
    const joiner = await enter(room, patient());
    expect(joiner.welcome).toMatchObject({ peer: false, away: 660 });
    const back = await enter("new", { ...query, number: room });
    expect(back.welcome).toMatchObject({ room, peer: true });
    expect(await joiner.next()).toEqual({ type: "peerJoined", away: 660 });
    await expectForwarding(joiner, back);
  });

  test("a seat that nobody comes back to is given up", async () => {
    const { maker, joiner, room } = await meet(patient("1"));
    maker.socket.terminate();
    expect(await joiner.next()).toEqual({ type: "peerLeft", away: 1 });
    expect([await joiner.next(), await joiner.next()]).toEqual([{ type: "peerLeft" }, "closed"]);
    await new Client(relay, room).refused("noSuchRoom");
  });

  test("a joiner who was not answered makes way for another", async () => {
    const first = patient();
    const { maker, joiner, room } = await meet(patient(), first);
    await expectForwarding(joiner, maker);
    await joiner.leave();
    await maker.next();
    await enter(room);
    await new Client(relay, room, { query: { ...first, back: "1" } }).refused("noSuchRoom");
  });

  test("once the maker has answered, only the same two come back", async () => {
    const [a, b] = [patient(), patient()];
    const { maker, joiner, room } = await meet(a, b);
    await expectForwarding(maker, joiner);
    await Promise.all([maker.leave(), joiner.leave()]);
    await new Client(relay, room).refused("roomFull");

    const back = await enter(room, { ...a, seat: "a", back: "1" });
    expect(back.welcome).toMatchObject({ peer: false, away: 660 });
    await new Client(relay, room).refused("roomFull");
    await expectForwarding(back, await enter(room, { ...b, seat: "b", back: "1" }));
  });

  test.each([
    ["says so", (socket) => socket.send('{"type":"quit"}'), { quit: true }],
    ["closes its tab", (socket) => socket.close(1001), { quit: true }],
    ["is suspended by Safari", (socket) => socket.close(1001, "suspension"), { away: 660 }],
  ])("the peer is told when a client %s", async (_, leave, news) => {
    const { maker, joiner } = await meet();
    leave(maker.socket);
    expect(await joiner.next()).toEqual({ type: "peerLeft", ...news });
  });

  test("a seat that was released is not kept", async () => {
    const { maker, joiner, room } = await meet();
    maker.socket.send('{"type":"release"}');
    await maker.leave();
    expect(await joiner.next()).toEqual({ type: "peerLeft" });
    await new Client(relay, room).refused("noSuchRoom");
  });

  test("a named room tells a latecomer that the other has quit", async () => {
    const room = hex();
    const first = await enter(room, { ...patient(), seat: "a" });
    first.socket.send('{"type":"quit"}');
    await first.closed;
    expect((await enter(room, { seat: "b" })).welcome).toMatchObject({ peer: false, quit: true });
  });
});
