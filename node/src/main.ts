import { setFlagsFromString } from "node:v8";
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { forCommandLine } from "../../web/sdk/src/core.ts";
import { adviseWith, SkyBridgeError, toSkyBridgeError } from "../../web/sdk/src/errors.ts";
import { guardArguments } from "./cli/arguments.ts";
import { exit, fail } from "./cli/exit.ts";
import { addGlobalOptions } from "./cli/options.ts";
import { Reporter } from "./cli/reporter.ts";
import { applySettings } from "./cli/settings.ts";
import { commands } from "./commands/index.ts";
import { collectEagerly } from "./platform/garbage.ts";
import { loadNodeCore } from "./platform/index.ts";

// Each thread that optimises the core keeps tens of MiB afterwards.
setFlagsFromString("--wasm-num-compilation-tasks=1");
// Only hashing and copying repay that. The default also optimises the core's long, lukewarm
// functions, which takes a third of the processor time of sending many small files.
setFlagsFromString("--wasm-tiering-budget=500000000");
collectEagerly();
adviseWith(forCommandLine);

const reporter = new Reporter(process.argv.slice(2));

const program = new Command("skybridge")
  .description("Send files and share a desktop, peer to peer, with post-quantum security.")
  .version(manifest.version)
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: () => {} })
  .exitOverride();
addGlobalOptions(program);
for (const register of commands) register(program, reporter);
guardArguments(program);

/** These can be run to find or mend a mistake in the settings, or have no use for them. */
const WITHOUT_SETTINGS = ["config", "relay", "completion"];

program.hook("preSubcommand", async (_, command) => {
  // It loads both itself, so as to report what is wrong with them.
  if (command.name() === "doctor") return;
  await loadNodeCore();
  if (!WITHOUT_SETTINGS.includes(command.name())) {
    command.hook("preAction", () => applySettings(program));
  }
});

process.on("uncaughtException", (thrown) => fail(reporter, toSkyBridgeError(thrown)));

try {
  await program.parseAsync();
  await exit(Number(process.exitCode ?? 0));
} catch (thrown) {
  if (thrown instanceof CommanderError) await endForCommander(thrown);
  else await fail(reporter, toSkyBridgeError(thrown));
}

/** Commander throws for `--help` and `--version` too. */
async function endForCommander({ exitCode, code, message }: CommanderError): Promise<never> {
  if (exitCode === 0) return exit(0);
  // It holds the table of statuses.
  await loadNodeCore().catch(() => {});
  const cause = code === "commander.help" ? "name a command" : message.replace(/^error: /, "");
  const sentence = cause.charAt(0).toUpperCase() + cause.slice(1).replace(/[.\s]*$/, "");
  const advice = `${sentence.replaceAll("\n", " ")}. See skybridge --help.`;
  return fail(reporter, new SkyBridgeError("usage", advice));
}
