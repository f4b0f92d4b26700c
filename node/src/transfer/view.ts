// What a transfer prints, on either side.

import { count, formatBytes } from "../../../web/sdk/src/amounts.ts";
import type * as core from "../../../web/sdk/src/core.ts";
import type { CallEvent } from "../../../web/sdk/src/events.ts";
import { PATH_NAMES } from "../cli/connection-events.ts";
import type { Reporter } from "../cli/reporter.ts";
import { copyToClipboard } from "./clipboard.ts";
import { ProgressBar } from "./progress-bar.ts";

const MOST_NOTICES_OF_A_KIND = 50;

const NOTICE_LINES: Record<core.NoticeKind, (notice: core.TransferNotice) => string> = {
  renamed: ({ path, detail }) => `Renamed: ${path} -> ${detail}`,
  skipped: ({ path, detail }) => `Skipped: ${path} (${detail})`,
  leftOut: ({ path, detail }) => `Left out: ${path} (${detail})`,
};

export class TransferView {
  readonly reporter: Reporter;
  peerName = "the other side";
  /** The other side shows the same one. */
  fingerprint = "";
  /** Turned off while the payload itself is typed or shown on the terminal. */
  showsBar = true;
  readonly #copiesLink: boolean;
  readonly #bar: ProgressBar;
  readonly #notices = new Map<core.NoticeKind, number>();
  #path: core.Path = "relay";

  constructor(reporter: Reporter, { clipboard = false } = {}) {
    this.reporter = reporter;
    this.#copiesLink = clipboard && reporter.isTerminal;
    this.#bar = new ProgressBar(reporter);
    reporter.beforeLine = () => this.#bar.clear();
  }

  /** Takes the events that both sides print alike. */
  readonly onEvent = (event: CallEvent): void => {
    if (event.type === "connected") {
      this.peerName = event.info.peerName;
      this.fingerprint = event.info.fingerprint;
      this.#path = event.info.path;
    } else if (event.type === "path") {
      this.#path = event.path;
    } else if (event.type === "progress") {
      this.#showProgress(event.progress);
    } else if (event.type === "notice") {
      this.#showNotice(event.notice);
    } else if (event.type === "code" && this.#copiesLink) {
      void copyToClipboard(event.nearby?.link ?? event.link).then((isCopied) => {
        if (isCopied) this.reporter.status("The link is on the clipboard.");
      });
    }
  };

  fingerprintLine(): string {
    return `Fingerprint: ${this.fingerprint}. The other side shows the same one.`;
  }

  #showProgress(progress: core.TransferProgress): void {
    this.reporter.event("progress", { ...progress, total: progress.total ?? null });
    if (this.showsBar && !this.reporter.json)
      this.#bar.show(progress, `over ${PATH_NAMES[this.#path]}`);
  }

  #showNotice(notice: core.TransferNotice): void {
    this.reporter.event("notice", notice);
    const seen = this.#notices.get(notice.kind) ?? 0;
    this.#notices.set(notice.kind, seen + 1);
    // Whatever was left out is named, however much that is.
    if (seen < MOST_NOTICES_OF_A_KIND || notice.kind === "leftOut") {
      this.reporter.status(NOTICE_LINES[notice.kind](notice));
    } else if (seen === MOST_NOTICES_OF_A_KIND) {
      this.reporter.status(`More names are ${notice.kind}; --json lists them.`);
    }
  }

  /** `sentence` is given what arrived, such as "2 files (5 kB)". */
  finish(summary: core.TransferSummary, sentence: (what: string) => string): void {
    const { failure, ...counts } = summary;
    this.reporter.event(failure ? "incomplete" : "done", { ...counts, path: this.#path });
    const size = formatBytes(summary.bytes);
    const what =
      summary.files > 0 || summary.bytes === 0 ? `${count(summary.files, "file")} (${size})` : size;
    const reused = summary.bytes - summary.transferredBytes;
    const remarks = [
      reused > 0 && `${formatBytes(reused)} was already there.`,
      summary.skipped > 0 && `Skipped ${count(summary.skipped, "name")}.`,
    ];
    this.reporter.status([sentence(what), ...remarks].filter(Boolean).join(" "));
  }
}

export function describeOffer({ kind, files, folders, links, bytes }: core.Offer): string {
  if (kind === "stream" || bytes === undefined) return "a stream of unknown length";
  if (kind === "text") return `a text (${formatBytes(bytes)})`;
  const parts = [
    files > 0 && count(files, "file"),
    folders > 0 && count(folders, "folder"),
    links > 0 && count(links, "link"),
  ];
  return `${parts.filter(Boolean).join(", ")} (${formatBytes(bytes)})`;
}
