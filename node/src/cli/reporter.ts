import { writeLines } from "./open-question.ts";
import { styleText } from "./style.ts";

// A reader that stops reading, such as `head`, is no reason to end a transfer.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

/** Everything that the command line prints, for people or, with `--json`, for programs. */
export class Reporter {
  readonly json: boolean;
  #results: NodeJS.WriteStream = process.stdout;
  #device: string | undefined;
  /** Lets a progress bar get out of the way of a line. */
  beforeLine: () => void = () => {};

  /** Reads the flag itself, so that a usage error is reported in the right form too. */
  constructor(args: string[]) {
    const end = args.indexOf("--");
    this.json = args.slice(0, end < 0 ? undefined : end).includes("--json");
  }

  /** For one of several connections: its events and lines name the paired device. */
  about(device: string): Reporter {
    const reporter = new Reporter(this.json ? ["--json"] : []);
    reporter.#device = device;
    return reporter;
  }

  /** Moves events and results to standard error, as standard output will carry the payload. */
  reserveStdout(): void {
    this.#results = process.stderr;
  }

  /** Other connections print beside this one. */
  get isOneOfSeveral(): boolean {
    return this.#device !== undefined;
  }

  get isTerminal(): boolean {
    return !this.json && this.#results.isTTY === true;
  }

  get columns(): number {
    return this.#results.columns || 80;
  }

  /** Printed only with `--json`. */
  event(event: string, fields: object = {}): void {
    if (this.json)
      writeLines(this.#results, `${inertJson({ event, device: this.#device, ...fields })}\n`);
  }

  /** What the user ran the command to get, such as a code or a list. Not printed with `--json`. */
  result(text: string): void {
    this.#line(this.#results, text);
  }

  /** What is going on, on standard error. Not printed with `--json`. */
  status(text: string): void {
    this.#line(process.stderr, text);
  }

  warn(message: string): void {
    this.event("warning", { message });
    this.status(`${styleText("yellow", "Warning:", process.stderr)} ${message}`);
  }

  error({ code, message }: { code: string; message: string }): void {
    this.event("error", { code, message });
    this.status(`${styleText("red", "Error:", process.stderr)} ${message}`);
  }

  strong(text: string): string {
    return styleText("bold", text, this.#results);
  }

  #line(stream: NodeJS.WriteStream, text: string): void {
    if (this.json) return;
    this.beforeLine();
    writeLines(stream, this.#device === undefined ? `${text}\n` : `[${this.#device}] ${text}\n`);
  }
}

/** JSON leaves these characters bare, and a terminal would act on them. */
function inertJson(value: object): string {
  return JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
