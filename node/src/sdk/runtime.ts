// The library's functions in Node.

import { hostname } from "node:os";
import { parseInvitation } from "../../../web/sdk/src/core.ts";
import { pair } from "../../../web/sdk/src/devices/index.ts";
import { SkyBridgeError } from "../../../web/sdk/src/errors.ts";
import type { Call } from "../../../web/sdk/src/library/call.ts";
import type { Intake, Outgoing, Runtime } from "../../../web/sdk/src/library/functions.ts";
import { asFile, asStore, pipe } from "../../../web/sdk/src/transfer/bytes.ts";
import {
  type FileSource,
  type FileStore,
  receive,
  send,
} from "../../../web/sdk/src/transfer/index.ts";
import { pickedSource } from "../../../web/sdk/src/transfer/picked-source.ts";
import { FolderStore } from "../files/folder-store.ts";
import { systemPath } from "../files/paths.ts";
import { DiskSource } from "../files/source.ts";
import { folderTraits } from "../files/traits.ts";
import { openDevices } from "../home/index.ts";
import { withDefaults } from "../home/settings.ts";
import { loadNodeCore } from "../platform/index.ts";
import { openConnection } from "./connection.ts";

export const nodeRuntime: Runtime = {
  async send(outgoing, call) {
    await prepare(call);
    const { sender } = call.extras;
    const content =
      "text" in outgoing
        ? { config: { ...sender, text: outgoing.text } }
        : { config: sender, source: sourceFor(outgoing) };
    const summary = await openConnection(call, ["send"], ({ connection, meet }) =>
      send(connection, { ...content, onEvent: call.tell, onReady: meet }),
    );
    call.tell({ type: "done", summary });
  },

  async receive({ into, accept }, call) {
    await prepare(call);
    const openStore = checkStore(into);
    const summary = await openConnection(call, ["receive"], async ({ connection, meet }) => {
      await meet();
      return receive(connection, {
        onEvent: call.tell,
        open: async (offer) => ((await accept(offer)) ? openStore() : undefined),
        decide: async (offer) => (offer.kind !== "text" || (await accept(offer)) ? {} : undefined),
        onText: (text, printable) => call.tell({ type: "text", text, printable }),
        ...call.extras.receiver,
      });
    });
    call.tell({ type: "done", summary });
  },

  async pair(accept, call) {
    await prepare(call);
    const { code, name } = call.settings;
    if (code !== undefined) checkPairingLink(code);
    const devices = openDevices(call.settings);
    await devices.prepareIdentity(hostname(), name);
    const paired = await openConnection(call, ["pair"], ({ connection, meet }) =>
      pair(connection, devices, meet, accept),
    );
    call.tell({ type: "paired", paired });
  },

  async pipe(ends, call) {
    await prepare(call);
    await openConnection(call, ["pipe"], async ({ connection, meet }) => {
      await meet();
      await pipe(connection, ends);
    });
  },
};

/** A program gets the settings that a command does. A command has applied them already. */
async function prepare(call: Call): Promise<void> {
  await loadNodeCore();
  if (!call.extras.settings) call.settings = withDefaults(call.settings);
}

function sourceFor(outgoing: Exclude<Outgoing, { text: string }>): FileSource {
  if ("paths" in outgoing) {
    // A string would be spread into its characters, and "/" or "." is a path too.
    if (Array.isArray(outgoing.paths)) return new DiskSource([...outgoing.paths]);
    throw new SkyBridgeError("usage", "`paths` must be an array.");
  }
  if ("source" in outgoing) return asFile(outgoing.name, outgoing.source);
  return pickedSource(outgoing.files.map((file) => ({ name: file.name, file })));
}

/** A bad folder must not cost the code, but its free space counts only once there is an offer. */
function checkStore(into: Intake["into"]): () => FileStore {
  if ("sink" in into) return () => asStore(into.sink);
  const { folder } = into;
  if (typeof folder !== "string") {
    throw new SkyBridgeError("usage", "Node saves into a folder's path or a WritableStream.");
  }
  const path = systemPath(folder);
  folderTraits(path);
  return () => new FolderStore(path);
}

function checkPairingLink(code: string): void {
  const { relay, pairs } = parseInvitation(code);
  if (relay === undefined || pairs) return;
  const message = "That link is not for pairing, or is cut short. It has not been used up.";
  throw new SkyBridgeError("purposeMismatch", message);
}
