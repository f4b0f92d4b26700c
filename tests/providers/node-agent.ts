// The interface of `createAgent`, on Node's own module.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { nodeRuntime } from "../../node/src/sdk/runtime.ts";

const [, , cli, folder] = process.argv;
const sending = new Map();

/** Starts `work`, with a setting that the public API lacks, and gives what it heard once it ends. */
async function hear(work, options, onEvent = (_) => {}) {
  const heard = {};
  const tell = (event) => {
    heard[event.type] = event;
    onEvent(event);
  };
  const settings = { ...options, name: "agent", path: "relay", home: join(folder, "home") };
  await work({ settings, signal: new AbortController().signal, tell });
  return { ...heard.connected.info, text: heard.text?.text };
}

const agent = {
  providers() {
    const lines = String(execFileSync(process.execPath, [cli, "suites", "--json"])).trim();
    const suites = lines.split("\n").map((line) => JSON.parse(line));
    return [...new Set(suites.flatMap(({ providers }) => providers))].map((name) => ({
      name,
      suites: suites.filter(({ providers }) => providers.includes(name)).map((it) => it.name),
    }));
  },

  offer: ({ text, ...options }) =>
    new Promise((resolve, reject) => {
      const send = (call) => nodeRuntime.send({ text }, call);
      const sent = hear(send, options, (event) => {
        if (event.type !== "code") return;
        sending.set(event.code, sent);
        resolve(event.code);
      });
      sent.catch(reject);
    }),

  sent: (code) => sending.get(code),

  take: (options) =>
    hear((call) => nodeRuntime.receive({ into: { folder }, accept: () => true }, call), options),
};

process.on("message", async ({ id, method, argument }) => {
  try {
    process.send({ id, result: await agent[method](argument) });
  } catch (thrown) {
    process.send({ id, error: String(thrown) });
  }
});
