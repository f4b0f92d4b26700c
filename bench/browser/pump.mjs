/**
 * @typedef {object} Work What an end does besides moving messages.
 * @property {(index: number) => Promise<BufferSource>} produce
 * @property {(message: ArrayBuffer) => Promise<void>} consume
 * @property {() => void} finish
 */

/**
 * One end of a bare WebSocket, in Node or, as source text, in a tab. A browser's socket does not
 * push back, so each message is answered by a byte. Gives the seconds that it all took.
 * @param {Pick<WebSocket, "binaryType" | "onmessage" | "send">} socket
 * @param {boolean} sends
 * @param {number} count
 * @param {Work} work
 * @returns {Promise<number>}
 */
export function pump(socket, sends, count, work) {
  const [answer, inFlight] = [new Uint8Array(1), 16];
  let [sent, heard, startedAt] = [0, 0, 0];
  socket.binaryType = "arraybuffer";
  return new Promise((resolve) => {
    socket.onmessage = async ({ data }) => {
      if (data === "start") startedAt = performance.now();
      else {
        if (!sends) await work.consume(data).then(() => socket.send(answer));
        if (++heard === count) {
          work.finish();
          resolve((performance.now() - startedAt) / 1000);
        }
      }
      for (; sends && sent < Math.min(count, heard + inFlight); sent++) {
        void work.produce(sent).then((message) => socket.send(message));
      }
    };
  });
}
