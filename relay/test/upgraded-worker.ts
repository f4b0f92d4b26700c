// The Worker, with a way to leave in its objects what the first release left there.

import * as worker from "../src/worker/index.ts";

export * from "../src/worker/index.ts";

export default {
  async fetch(request, env, ctx) {
    const room = new URL(request.url).searchParams.get("as-first-release");
    if (!room) return worker.default.fetch(request, env, ctx);
    await env.ROOMS.getByName(room).attachAsFirstRelease();
    await env.METRICS.getByName("totals").storeAsFirstRelease();
    return new Response();
  },
};

export class RoomObject extends worker.RoomObject {
  attachAsFirstRelease() {
    for (const socket of this.ctx.getWebSockets()) {
      const { kind, seat, token, activeAt } = JSON.parse(socket.deserializeAttachment());
      const smallMessages = { level: 0, at: activeAt };
      const backlog = { sent: 1000, acknowledged: 0, messagesSinceMark: 1, marks: [] };
      const counters = { hasMetPeer: true, activeAt, smallMessages, backlog };
      socket.serializeAttachment({ version: 1, kind, seat, token, lease: undefined, ...counters });
    }
  }
}

export class MetricsObject extends worker.MetricsObject {
  storeAsFirstRelease() {
    this.ctx.storage.kv.put("counts/1", { taken: 72, left: 70, bytes: 2 ** 40, roomFull: 3 });
  }
}
