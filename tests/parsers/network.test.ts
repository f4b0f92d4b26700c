// What Node itself reads from the network. The socket is a stand-in, so nothing is sent.

import { Socket } from "node:net";
import { expect, test, vi } from "vitest";
import { MAX_MESSAGE } from "../../node/src/platform/socket.ts";
import { dialTcp } from "../../node/src/platform/tcp.ts";
import { fuzz } from "./mutations.ts";

test("TCP gives the messages that were framed, however the stream is cut", () => {
  const connect = vi.spyOn(Socket.prototype, "connect").mockReturnThis();
  return fuzz([Buffer.from("\0\0\0\x03one\0\0\0\0\0\0\0\x05three")], (stream) => {
    const messages = [];
    dialTcp("127.0.0.1", 1024, { message: (bytes) => messages.push(bytes), closed() {} });
    const socket = connect.mock.contexts.at(-1);
    const step = 1 + (connect.mock.calls.length % 9);
    for (let at = 0; at < stream.length; at += step) {
      socket.emit("data", stream.subarray(at, at + step));
    }

    let rest = stream;
    for (const message of messages) {
      expect(message.equals(rest.subarray(4, 4 + rest.readUInt32BE()))).toBe(true);
      rest = rest.subarray(4 + message.length);
    }
    const awaited = rest.length < 4 ? 1 : rest.readUInt32BE();
    expect(socket.destroyed).toBe(awaited > MAX_MESSAGE);
    // An empty message, which no peer sends, waits for the byte after it.
    expect(rest.length).toBeLessThan(4 + Math.max(1, awaited));
  });
});
