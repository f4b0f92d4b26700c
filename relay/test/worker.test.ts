// What only Cloudflare's platform asks of the relay.

import { describe, expect, onTestFinished, test, vi } from "vitest";
import { retrying } from "../src/worker/retry.ts";
import { Client, expectForwarding, hex, useRelay } from "./client.ts";
import { deployedConfig, startWorkerRelay } from "./runtimes.ts";

// These clients only read the welcome, so nothing contacts the server that it names.
test.each([
  [{}, [{ urls: ["stun:stun.cloudflare.com:3478"] }]],
  [{ stunUrls: "stun:own.test" }, [{ urls: ["stun:own.test"] }]],
  [{ stunUrls: "none" }, []],
])("a deployment with the settings %j lists %j", async (settings, servers) => {
  const relay = await startWorkerRelay({ settings, vars: deployedConfig().vars });
  onTestFinished(relay.close);
  expect((await new Client(relay, "new").welcomed()).iceServers).toEqual(servers);
});

test("a deployment with a bad setting says which", async () => {
  const relay = await startWorkerRelay({ settings: { idleSeconds: "soon" } });
  onTestFinished(relay.close);
  const response = await fetch(`${relay.url}/health`);
  expect([response.status, await response.text()]).toEqual([
    500,
    expect.stringMatching(/IDLE_SEC/),
  ]);
});

describe("a call that fails", () => {
  const failure = (marks: object) => Object.assign(new Error("lost"), marks);

  test("is repeated if it is marked as retryable", async () => {
    const call = vi.fn().mockRejectedValueOnce(failure({ retryable: true }));
    expect(await retrying(call.mockResolvedValue("done"))).toBe("done");
  });

  test.each([
    [{ retryable: true }, 4],
    [{ retryable: true, overloaded: true }, 1],
    [{}, 1],
  ])("always with %j is made %i times", async (marks, times) => {
    const call = vi.fn().mockRejectedValue(failure(marks));
    await expect(retrying(call)).rejects.toThrow("lost");
    expect(call).toHaveBeenCalledTimes(times);
  });
});

describe("with one seat for each client", () => {
  const relay = useRelay(() =>
    startWorkerRelay({ settings: { roomsPerClient: "1", joinsPerMinute: "6000" } }),
  );
  const stored = async (binding: string, name: string) => {
    const sql = await relay.worker().getDurableObjectStorage(binding, { name });
    return (await sql.exec("SELECT total_changes() AS rows"))[0].rows;
  };

  test("a room that is reset gives its seat back", async () => {
    const [room, from] = [hex(), "192.0.2.1"];
    await new Client(relay, room, { query: { seat: "a" }, from }).welcomed();
    await expect.poll(() => stored("CLIENTS", from)).toBeGreaterThan(0);
    await relay.worker().evictDurableObject("ROOMS", { name: room, webSockets: "close" });
    await new Client(relay, "new", { from }).welcomed();
    await new Client(relay, "new", { from }).refused("tooManyRooms");
  });

  test("a seat still counts once its client's object has left memory", async () => {
    const from = "192.0.2.2";
    await new Client(relay, "new", { from }).welcomed();
    await expect.poll(() => stored("CLIENTS", from)).toBeGreaterThan(0);
    await relay.worker().evictDurableObject("CLIENTS", { name: from });
    await new Client(relay, "new", { from }).refused("tooManyRooms");
  });

  test("refusals write no rows, and are still counted", async () => {
    const [room, from] = [hex(), "192.0.2.3"];
    const metrics = async () => (await fetch(`${relay.url}/metrics`)).text();
    await new Client(relay, room, { query: { seat: "a" }, from: "192.0.2.4" }).welcomed();
    await expect.poll(() => stored("CLIENTS", "192.0.2.4")).toBeGreaterThan(0);
    await metrics();
    const rows = () =>
      Promise.all([
        stored("CLIENTS", from),
        stored("METRICS", "totals"),
        stored("NUMBERS", "1"),
        stored("ROOMS", room),
      ]);
    const before = await rows();
    await new Client(relay, "hall", { from }).refused("badRequest");
    await new Client(relay, "1", { from }).refused("noSuchRoom");
    await expect
      .poll(
        async () => (await new Client(relay, room, { query: { seat: "a" }, from }).next()).reason,
      )
      .toBe("roomFull");
    expect(await rows()).toEqual(before);
    await expect.poll(metrics).toContain('{reason="noSuchRoom"} 1\n');
  });
});

describe("a number that is used again", () => {
  const relay = useRelay(() => startWorkerRelay());
  const make = (number: string, colo: string) =>
    new Client(relay, "new", { query: { number }, colo });
  /** As when it has been idle, after which it no longer expects its last maker. */
  const forget = (name: string) => relay.worker().evictDurableObject("NUMBERS", { name });

  test("has its room where its new maker is", async () => {
    const first = make("108", "SYD");
    await first.welcomed();
    await first.leave();
    await new Client(relay, "108").refused("noSuchRoom");
    await forget("108");

    const second = make("108", "AMS");
    expect(await second.welcomed()).toMatchObject({ room: "108" });
    expect(await relay.objectOf("108")).toBe("108@AMS");
    const joiner = new Client(relay, "108", { colo: "GRU" });
    await joiner.welcomed();
    await expectForwarding(second, joiner);
  });

  test("stays with a maker who is still waiting elsewhere", async () => {
    await make("116", "SYD").welcomed();
    await forget("116");
    expect((await make("116", "AMS").welcomed()).room).not.toBe("116");
    expect(await relay.objectOf("116")).toBe("116@SYD");
  });

  test("goes to one of several makers who ask at once", async () => {
    const makers = ["SYD", "AMS", "GRU", "NRT"].map((colo) => make("124", colo));
    const rooms = await Promise.all(makers.map(async (maker) => (await maker.welcomed()).room));
    expect(rooms.filter((room) => room === "124")).toHaveLength(1);
  });
});
