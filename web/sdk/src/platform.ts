// What differs between a browser and Node: sockets, WebRTC and cryptography.

import type { CircuitInfo, IceServer, PlatformProvider, RtcSignal } from "./core.ts";

export interface LinkListener {
  opened(): void;
  /** Also when the link never opened. `reason` is shown to the user. */
  closed(reason: string): void;
  /** The bytes must not be changed afterwards. */
  message(bytes: Uint8Array): void;
  text(text: string): void;
  signal(signal: RtcSignal): void;
}

export interface CircuitListener extends LinkListener {
  built(circuit: CircuitInfo): void;
  /** In place of `closed`, when dialling again would not help. */
  failed(thrown: unknown): void;
}

export interface CircuitRequest {
  /** Names the list of hops. */
  via: string;
  url: string;
}

export interface Link {
  /** Queues without limit: the session's credit bounds what can be waiting. */
  send(bytes: Uint8Array): void;
  sendText?(text: string): void;
  signal?(signal: RtcSignal): void;
  /** Resolves when what was queued has left. */
  close(): Promise<void> | void;
}

/** AES-256-GCM under one key, with no associated data and the tag after the ciphertext. */
export interface Cipher {
  seal(nonce: Uint8Array, plaintext: Uint8Array): Uint8Array | Promise<Uint8Array>;
  /** Gives `undefined` if the tag is wrong. */
  open(nonce: Uint8Array, record: Uint8Array): Opened | Promise<Opened>;
}

export type Opened = Uint8Array | undefined;

export interface RtcOptions {
  offerer: boolean;
  iceServers: IceServer[];
}

export interface Platform {
  dialRelay(url: string, listener: LinkListener): Link;
  dialCircuit(request: CircuitRequest, listener: CircuitListener): Link;
  /** One negotiated, ordered data channel with ID 0. Absent where there is no WebRTC. */
  dialRtc?(options: RtcOptions, listener: LinkListener): Link;
  /** `key` is wiped when this returns. */
  cipher(key: Uint8Array): Cipher;
  /** Probed and used only if a connection names it. */
  provider?: PlatformProvider;
}
