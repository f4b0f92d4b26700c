import { formatBytes } from "../../../web/sdk/src/amounts.ts";
import type { TransferProgress } from "../../../web/sdk/src/core.ts";
import type { Reporter } from "../cli/reporter.ts";
import { formatDuration } from "./units.ts";

const RATE_WINDOW_MS = 5000;
const PLAIN_LINE_EVERY_MS = 5000;
const FIRST_PLAIN_LINE_MS = 1000;
const BAR_COLUMNS = { least: 8, most: 30 };

/** One line on standard error that is redrawn or, where that is no terminal, a line now and then. */
export class ProgressBar {
  readonly #reporter: Reporter;
  readonly #redraws: boolean;
  readonly #samples: { at: number; bytes: number }[] = [];
  #nextPlainLine: number | undefined;
  #isShown = false;

  constructor(reporter: Reporter) {
    this.#reporter = reporter;
    this.#redraws = process.stderr.isTTY && process.env.TERM !== "dumb" && !reporter.isOneOfSeveral;
  }

  show(progress: TransferProgress, path: string): void {
    const now = performance.now();
    const fields = [...describe(progress, this.#rate(now, progress.transferredBytes)), path];
    this.#nextPlainLine ??= now + FIRST_PLAIN_LINE_MS;
    if (this.#redraws) {
      process.stderr.write(
        `\r${fitLine(fields, fraction(progress), process.stderr.columns)}\x1b[K`,
      );
      this.#isShown = true;
    } else if (now >= this.#nextPlainLine) {
      this.#reporter.status(fields.join(", "));
      this.#nextPlainLine = now + PLAIN_LINE_EVERY_MS;
    }
  }

  clear(): void {
    if (this.#isShown) process.stderr.write("\r\x1b[K");
    this.#isShown = false;
  }

  /** Bytes a second, lately. */
  #rate(at: number, bytes: number): number {
    const samples = this.#samples;
    samples.push({ at, bytes });
    while (samples.length > 2 && at - (samples[0]?.at ?? at) > RATE_WINDOW_MS) samples.shift();
    const [first] = samples;
    return first && at > first.at ? ((bytes - first.bytes) * 1000) / (at - first.at) : 0;
  }
}

function fraction({ bytes, total }: TransferProgress): number | undefined {
  if (total === undefined) return undefined;
  return total === 0 ? 1 : Math.min(1, bytes / total);
}

function describe(progress: TransferProgress, rate: number): string[] {
  const { bytes, total, checkedBytes, checkTotal } = progress;
  if (checkedBytes < checkTotal) {
    return [
      `Checking what has already arrived: ${formatBytes(checkedBytes)} of ${formatBytes(checkTotal)}`,
    ];
  }
  const speed = rate > 0 ? [`${formatBytes(rate)}/s`] : [];
  if (total === undefined) return [formatBytes(bytes), ...speed];
  const percent = `${Math.floor(100 * (fraction(progress) ?? 0))}%`;
  const amount = `${formatBytes(bytes)} of ${formatBytes(total)}`;
  if (bytes >= total) return [percent, amount, "saving"];
  const left = rate > 0 ? [`${formatDuration((total - bytes) / rate)} left`] : [];
  return [percent, amount, ...speed, ...left];
}

/** A line that wrapped could not be redrawn. The bar keeps its width while the text changes. */
function fitLine(fields: string[], done: number | undefined, columns: number): string {
  const room = (columns || 80) - 1;
  const width = Math.min(BAR_COLUMNS.most, room - 64);
  const hasBar = done !== undefined && width >= BAR_COLUMNS.least;
  const bar = hasBar ? ["█".repeat(Math.floor(done * width)).padEnd(width, "░")] : [];
  return [...bar, ...fields].join("  ").slice(0, room);
}
