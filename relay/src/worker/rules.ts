// The relay's rules, ready to be called. A Worker is handed its module compiled.

import { initSync, type Output } from "../../wasm/room.js";
import module from "../../wasm/room_bg.wasm";

export * from "../../wasm/room.js";

initSync({ module });

/** A Workers socket throws once it is closing, which the rules may not have heard yet. */
export function send(socket: WebSocket | undefined, message: string | ArrayBuffer): void {
  if (socket?.readyState === WebSocket.OPEN) socket.send(message);
}

export function perform(socket: WebSocket, output: Output): void {
  if (output.type === "send") send(socket, output.text);
  if (output.type === "close" && socket.readyState !== WebSocket.CLOSED) {
    socket.close(output.code, output.reason);
  }
}
