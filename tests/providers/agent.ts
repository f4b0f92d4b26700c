// Makes many connections from one page, through the SDK.

import { Connection } from "../../web/sdk/src/connection.ts";
import { listProviders } from "../../web/sdk/src/core.ts";
import type { Platform } from "../../web/sdk/src/platform.ts";
import { receive } from "../../web/sdk/src/transfer/receive.ts";
import { send } from "../../web/sdk/src/transfer/send.ts";

export function createAgent(platform: Platform) {
  const sending = new Map();
  const connect = (options) =>
    new Connection(platform, { name: "agent", forcedPath: "relay", ...options });

  return {
    providers: () => listProviders(platform.provider),

    /** Gives the code. */
    offer({ relay, text, provider, suite }) {
      return new Promise((resolve, reject) => {
        const onEvent = (event) => {
          if (event.type !== "code") return;
          sending.set(event.code, sent);
          resolve(event.code);
        };
        const connection = connect({ purposes: ["send"], provider, suite, onEvent });
        const onReady = () => connection.meet({ type: "newCode", relay });
        const sent = send(connection, { config: { text }, onReady }).then(
          () => connection.connected,
        );
        sent.catch(reject);
      });
    },

    sent: (code) => sending.get(code),

    async take({ relay, code, provider, suite }) {
      const connection = connect({ purposes: ["receive"], provider, suite });
      connection.meet({ type: "code", relay, code });
      let text: string;
      const onText = (exact) => {
        text = exact;
      };
      await receive(connection, { open: () => undefined, decide: () => ({}), onText });
      return { ...(await connection.connected), text };
    },
  };
}
