import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Input, Link, LinkCommand, LinkListener, Links } from "../../../web/sdk/platform.ts";
import { addresses } from "./servers.ts";
import { MAX_MESSAGE } from "./socket.ts";

const PREFIX = 4;
/** Bytes that a peer never reads would hold the socket, and so the process, for ever. */
const LINGER_MS = 5000;

export function dialTcp(host: string, port: number, listener: LinkListener): Link {
  return overSocket(connect({ host, port, noDelay: true }, listener.opened), listener);
}

/** Each caller becomes the next of `callers`, and any beyond those is turned away. */
export function listenTcp(
  { link, callers }: LinkCommand<unknown> & { type: "listenTcp" },
  links: Links,
  input: (input: Input) => void,
): Pick<Link, "close"> {
  const server = createServer({ noDelay: true }, (socket) => {
    const id = callers.shift();
    if (id === undefined) return void socket.destroy();
    links.open(id, (listener) => overSocket(socket, listener));
    input({ type: "linkOpened", link: id });
  });
  server.on("error", ({ message }) => input({ type: "linkClosed", link, reason: message }));
  server.listen(0, () => {
    input({ type: "listening", link, addresses: addressesOf(server.address() as AddressInfo) });
  });
  return { close: () => void server.close() };
}

/** Loopback comes last, as it is of use only to a peer on this machine. */
function addressesOf({ family, port }: AddressInfo): string[] {
  return addresses()
    .filter((address) => address.family === "IPv4" || family === "IPv6")
    .sort((one, other) => Number(one.internal) - Number(other.internal))
    .map(({ address, family }) => (family === "IPv6" ? `[${address}]` : address))
    .map((host) => `${host}:${port}`);
}

function overSocket(socket: Socket, listener: LinkListener): Link {
  let reason = "the connection closed";
  const closed = new Promise<void>((resolve) => socket.once("close", () => resolve()));
  const read = messageReader(listener.message, () => {
    socket.destroy(new Error("a message was too long"));
  });
  socket.on("data", read);
  socket.on("error", (error) => {
    reason = error.message;
  });
  socket.on("close", () => listener.closed(reason));

  return {
    send(bytes) {
      const prefix = Buffer.allocUnsafe(PREFIX);
      prefix.writeUInt32BE(bytes.length);
      socket.cork();
      socket.write(prefix);
      socket.write(bytes);
      socket.uncork();
    },
    close() {
      if (socket.connecting) socket.destroy();
      else socket.destroySoon();
      setTimeout(() => socket.destroy(), LINGER_MS).unref();
      return closed;
    },
  };
}

/** Returns the function that takes each chunk of the stream. */
function messageReader(deliver: (message: Uint8Array) => void, tooLong: () => void) {
  let piece = Buffer.allocUnsafe(PREFIX);
  let filled = 0;
  let isPrefix = true;
  return (chunk: Buffer): void => {
    for (let at = 0; at < chunk.length; ) {
      const copied = chunk.copy(piece, filled, at);
      at += copied;
      filled += copied;
      if (filled < piece.length) return;

      const nextLength = isPrefix ? piece.readUInt32BE() : PREFIX;
      if (nextLength > MAX_MESSAGE) {
        tooLong();
        return;
      }
      if (!isPrefix) deliver(piece);
      [piece, filled, isPrefix] = [Buffer.allocUnsafeSlow(nextLength), 0, !isPrefix];
    }
  };
}
