// One end of a bare TCP connection. The receiver prints how many bytes it had after some seconds.

import { connect, createServer } from "node:net";

const [port, host, seconds] = process.argv.slice(2);
if (host) {
  let bytes = 0;
  const socket = connect(Number(port), host, () => {
    setTimeout(() => socket.destroy() && console.log(bytes), Number(seconds) * 1000);
  });
  socket.on("data", ({ length }) => {
    bytes += length;
  });
} else {
  const block = Buffer.alloc(2 ** 20);
  createServer((socket) => {
    const fill = () => socket.write(block, (error) => error || fill());
    socket.on("error", () => {});
    fill();
  }).listen(Number(port));
}
