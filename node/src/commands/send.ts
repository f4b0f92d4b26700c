import { setMaxListeners } from "node:events";
import { type Command, Option } from "commander";
import type { Content } from "../../../web/sdk/api/index.js";
import { inert } from "../../../web/sdk/src/core.ts";
import { toSkyBridgeError } from "../../../web/sdk/src/errors.ts";
import type { CallEvent } from "../../../web/sdk/src/events.ts";
import { sendToEach } from "../../../web/sdk/src/library/recipients.ts";
import { onTerminal } from "../cli/connect.ts";
import { interruptSignal } from "../cli/exit.ts";
import type { GlobalOptions } from "../cli/options.ts";
import { readCode } from "../cli/prompt.ts";
import type { Reporter } from "../cli/reporter.ts";
import { send } from "../sdk/index.ts";
import {
  type ContentOptions,
  chooseContent,
  reportSending,
  senderConfig,
} from "../transfer/sending.ts";
import { limitOption } from "../transfer/units.ts";
import { TransferView } from "../transfer/view.ts";
import type { Register } from "./register.ts";

interface SendOptions extends GlobalOptions, ContentOptions {
  to?: string[];
  code?: string;
  join?: boolean;
  clipboard: boolean;
}

const EXAMPLES = `
Examples:
  skybridge send report.pdf photos/
  skybridge send project --gitignore --exclude '*.mp4'
  skybridge send --text "The meeting is at ten."
  pg_dump shop | skybridge send - --name shop.sql
  skybridge send --to desktop --to phone report.pdf
  skybridge send --join report.pdf     (the other side ran: skybridge receive --new-code)

To resume, send the same thing to the same folder again.`;

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export const registerSend: Register = (program, reporter) => {
  const links = new Option(
    "--links <policy>",
    "links in a folder: keep those that stay inside it, follow all, or skip all",
  ).choices(["keep", "follow", "skip"]);
  program
    .command("send")
    .description("Offer files, folders, standard input or a text")
    .argument("[paths...]", 'files and folders, or "-" for standard input')
    .option("-t, --text <text>", "send this text")
    .addOption(
      new Option("--to <name>", "send to this paired device, with no code; may be repeated")
        .argParser(collect)
        .conflicts(["code", "join"]),
    )
    .option("--name <name>", 'the file name for standard input (default: "stdin")')
    .option(
      "--exclude <pattern>",
      "leave out what matches, as in .gitignore; may be repeated",
      collect,
    )
    .option("--exclude-from <file>", "read such patterns from a file; may be repeated", collect)
    .option("--gitignore", "leave out what git ignores, and .git")
    .addOption(links)
    .addOption(limitOption())
    .option("--no-compress", "never compress")
    .option("--no-clipboard", "do not copy the link")
    .option("--join", "use a code that the receiver made, from SKYBRIDGE_CODE or a prompt")
    .option("--code <code>", "the same, with the code or link given here")
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], _, command: Command) => {
      const options = command.optsWithGlobals<SendOptions>();
      const content = chooseContent(paths, options);
      const names = [...new Set(options.to)];
      const sender = senderConfig(options, names.length || 1);
      const canAsk = !paths.includes("-") || process.stdin.isTTY;
      const code = options.code ?? (options.join ? await readCode(reporter, canAsk) : undefined);

      function sendTo(to: string | undefined, content: Content, reporter: Reporter) {
        const view = new TransferView(reporter, options);
        const onEvent = (event: CallEvent) => reportSending(event, view);
        const terminal = onTerminal({ options, reporter, peerCommand: "receive", sender, onEvent });
        return send(content, { ...terminal, code, to });
      }
      if (names.length < 2) return void (await sendTo(names[0], content, reporter));
      setMaxListeners(0, interruptSignal());
      await sendToEach(content, names, (name, content) => {
        const about = reporter.about(inert(name));
        return sendTo(name, content, about).catch((thrown) => {
          about.error(toSkyBridgeError(thrown));
          throw thrown;
        });
      });
    });
};
