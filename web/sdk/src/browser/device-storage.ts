// The identity and the pairings, in IndexedDB. docs/pairing.md describes the layout.

export const DATABASE = {
  name: "skybridge-devices",
  version: 1,
  stores: ["identity", "pairings"],
  holds: "pairings",
};

/** Tells every tab and Worker of this origin to read the pairings again. */
export function announceChange(): void {
  const channel = new BroadcastChannel(DATABASE.name);
  channel.postMessage(null);
  channel.close();
}

export function watchChanges(onChange: () => void): () => void {
  const channel = new BroadcastChannel(DATABASE.name);
  channel.onmessage = onChange;
  return () => channel.close();
}
