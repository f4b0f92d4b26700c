// Where a platform keeps its identity and pairings. The bytes are the core's; a platform never reads them.

export interface Stored {
  /** Where it is, such as a file's path, for an error message. Safe to print. */
  place: string;
  bytes: Uint8Array;
}

export interface StoredIdentity extends Stored {
  /** A P-256 key that cannot leave this device, where the platform has such keys. */
  proof?: {
    publicKey: Uint8Array;
    sign(message: Uint8Array<ArrayBuffer>): Promise<ArrayBuffer>;
  };
}

export interface StoredPairing extends Stored {
  id: string;
}

/** With no `bytes`, the pairing is removed. */
export interface PairingWrite {
  id: string;
  bytes: Uint8Array | undefined;
}

/** Each update reads, calls `change` and writes as one step that no other process can split. */
export interface DeviceStorage {
  /** Names the identity's place in an error. */
  readonly identityPlace: string;
  readIdentity(): Promise<StoredIdentity | undefined>;
  updateIdentity(change: (stored: Stored | undefined) => Uint8Array): Promise<void>;
  readPairings(): Promise<StoredPairing[]>;
  updatePairings(change: (stored: StoredPairing[]) => PairingWrite | undefined): Promise<void>;
  /** Calls back soon after any process has changed a pairing. Returns the way to stop. */
  watch(onChange: () => void): () => void;
}
