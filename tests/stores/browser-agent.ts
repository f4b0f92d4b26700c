// Runs the browser's two stores in a Worker, as the page does.

import { FolderStore } from "../../web/sdk/src/browser/stores/folder-store.ts";
import { StorageStore } from "../../web/sdk/src/browser/stores/storage-store.ts";
import { loadCore } from "../../web/sdk/src/core.ts";
import { carryOut } from "../../web/sdk/src/transfer/receive.ts";

const loaded = loadCore(() => fetch("/core_bg.wasm"));
const stores = [];

async function pickedFolder() {
  const root = await navigator.storage.getDirectory();
  return new FolderStore(await root.getDirectoryHandle("picked", { create: true }));
}

function privateStorage() {
  return StorageStore.open({
    offer: { kind: "files", items: [{ name: "a" }], files: 1, folders: 0, links: 0, bytes: 1 },
    provenance: { sender: "laptop", listing: "", isStream: false },
    prospect: { name: "a", isZip: false },
    tell() {},
  });
}

self.agent = {
  async open(isPicked) {
    await loaded;
    const store = await (isPicked ? pickedFolder() : privateStorage());
    return { id: stores.push(store) - 1, traits: store.traits };
  },
  ask: ({ id, request }) => carryOut(request, stores[id]),
  abandon: (id) => stores[id].abandon(),
};
