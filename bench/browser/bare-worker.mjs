/**
 * Runs as source text in a Worker. It opens messages into a flushed file, or seals the blocks of one.
 * @param {typeof import("./pump.mjs").pump} pump
 * @param {{ url: string, block: number, bytes: number, source?: File }} job
 */
export async function bareWorker(pump, { url, block, bytes, source }) {
  const aes = { name: "AES-GCM", iv: new Uint8Array(12) };
  const key = await crypto.subtle.importKey("raw", new Uint8Array(32), aes, false, [
    "encrypt",
    "decrypt",
  ]);
  const storage = await navigator.storage.getDirectory();
  // A Worker's own types are not loaded here.
  const file = await Object(
    await storage.getFileHandle("file", { create: true }),
  ).createSyncAccessHandle();
  return pump(new WebSocket(url), Boolean(source), bytes / block, {
    async produce(index) {
      const part = (source ?? new Blob()).slice(index * block, (index + 1) * block);
      return crypto.subtle.encrypt(aes, key, await part.arrayBuffer());
    },
    consume: async (message) => void file.write(await crypto.subtle.decrypt(aes, key, message)),
    finish: () => file.flush(),
  });
}
