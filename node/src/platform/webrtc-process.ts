// The process that node-datachannel runs in. Its C++ aborts on some faults, which no `catch` and no
// worker thread can contain. Here that costs only the data channels, and their sessions carry on.

import { createRequire } from "node:module";
import type * as Library from "node-datachannel";
import type { RtcSignal } from "../../../web/sdk/platform.ts";

export type Order =
  | { type: "dial"; offerer: boolean; iceServers: (string | Library.IceServer)[] }
  | { type: "send"; bytes: Uint8Array }
  | { type: "signal"; signal: RtcSignal }
  | { type: "close" };

export type Report =
  | { type: "opened" }
  | { type: "message"; bytes: Uint8Array }
  | { type: "signal"; signal: RtcSignal }
  | { type: "closed"; reason: string };

/** For the last words of a channel that was closed as its owner left. */
const LINGER_MS = 500;

const { PeerConnection }: typeof Library = createRequire(import.meta.url)("node-datachannel");

class Channel {
  readonly #peer: Library.PeerConnection;
  readonly #channel: Library.DataChannel;
  readonly #offerer: boolean;

  constructor({ offerer, iceServers }: Order & { type: "dial" }, report: (it: Report) => void) {
    const closed = (reason: string) => report({ type: "closed", reason });
    const signal = (signal: RtcSignal) => report({ type: "signal", signal });
    const peer = new PeerConnection("skybridge", { iceServers, disableAutoNegotiation: true });
    peer.onLocalDescription((sdp) => signal({ type: "description", sdp }));
    peer.onLocalCandidate((line, mid) => {
      signal({ type: "candidate", candidate: line.replace(/^a=/, ""), mid });
    });
    peer.onStateChange((state) => {
      if (state === "failed") closed("no route between the two sides");
    });

    const channel = peer.createDataChannel("skybridge", { negotiated: true, id: 0 });
    // The library's callbacks can overtake each other, so a first message also means open.
    let isOpen = false;
    const opened = () => {
      if (!isOpen) report({ type: "opened" });
      isOpen = true;
    };
    channel.onOpen(opened);
    channel.onMessage((data) => {
      opened();
      if (typeof data === "string") return;
      report({ type: "message", bytes: data instanceof ArrayBuffer ? new Uint8Array(data) : data });
    });
    channel.onError(closed);
    channel.onClosed(() => closed("the data channel closed"));
    if (offerer) peer.setLocalDescription("offer");
    [this.#peer, this.#channel, this.#offerer] = [peer, channel, offerer];
  }

  obey(order: Order): void {
    if (order.type === "send") {
      this.#channel.sendMessageBinary(order.bytes);
    } else if (order.type === "signal") {
      this.#signal(order.signal);
    } else if (order.type === "close") {
      this.#channel.close();
      this.#peer.close();
    }
  }

  #signal(signal: RtcSignal): void {
    if (signal.type === "description") {
      this.#peer.setRemoteDescription(signal.sdp, this.#offerer ? "answer" : "offer");
      if (!this.#offerer) this.#peer.setLocalDescription("answer");
      return;
    }
    try {
      this.#peer.addRemoteCandidate(signal.candidate, signal.mid);
    } catch {
      // One candidate that this stack cannot use is no reason to give up on the others.
    }
  }
}

const channels = new Map<number, Channel>();

process.on("message", ([id, order]: [number, Order]) => {
  // The callback takes the error of a parent that has gone.
  const report = (report: Report) => void process.send?.([id, report], () => {});
  try {
    if (order.type === "dial") channels.set(id, new Channel(order, report));
    else channels.get(id)?.obey(order);
  } catch (thrown) {
    report({ type: "closed", reason: thrown instanceof Error ? thrown.message : String(thrown) });
  }
  if (order.type === "close") channels.delete(id);
});

// The library's threads keep a process alive, and can hang or abort one that exits in order.
const end = () => setTimeout(() => process.kill(process.pid, "SIGKILL"), LINGER_MS);
if (process.connected) process.on("disconnect", end);
else end();

// No link has this ID. It shows that the library has loaded.
process.send?.([0, { type: "opened" }], () => {});
