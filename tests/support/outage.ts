// A network between one side and its relay that can fail, as a middlebox or a phone's radio does.

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export async function startUnreliableWay(relay: string) {
  const { hostname, port } = new URL(relay);
  const sockets = new Set<Socket>();
  let isDown = false;
  const server = createServer((near) => {
    if (isDown) return void near.destroy();
    const far = connect(Number(port), hostname);
    for (const [one, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(one.on("error", () => other.destroy()));
      one.pipe(other);
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Closes every connection, and refuses new ones. */
    cut() {
      isDown = true;
      for (const socket of sockets) socket.destroy();
    },
    mend() {
      isDown = false;
    },
  };
}
