import type {
  Clip,
  CopyCounts,
  ExchangeInput,
  ExchangeOutput,
  Failure,
  PasteTerms,
} from "../core.ts";
import * as local from "./local-clipboard.ts";
import type { PasteHandler } from "./paste.ts";
import { Recency, type Signature } from "./recency.ts";

const IN_DOUBT =
  'The host kept its own clipboard. To paste yours, choose "Send my clipboard now" under Clipboard.';

export interface ClipboardState {
  /** Whether the host shares its clipboard with this viewer. */
  allowed: boolean;
  /** Whether this user does. */
  enabled: boolean;
  /** The browser wants a click before it takes what the host copied. */
  hasUntaken: boolean;
  isSending: boolean;
}

export interface ClipboardOptions {
  send: (input: ExchangeInput) => void;
  onChange: (state: Readonly<ClipboardState>) => void;
  onProblem: (message: string) => void;
}

/**
 * What the host copies comes here at once. What is copied here goes there only when it is pasted,
 * and only if it is newer than what the host has.
 */
export class SharedClipboard {
  /** A desktop that the user cannot see leaves this browser's clipboard alone. */
  isShown = false;
  readonly #options: ClipboardOptions;
  readonly #signal: AbortSignal;
  #state: ClipboardState = { allowed: false, enabled: true, hasUntaken: false, isSending: false };
  /** The host's newest copy, if it was shared and nothing from here has replaced it. */
  #fromHost: local.Content | undefined;
  #heard: CopyCounts = { clipboard: 0, primary: 0 };
  #clipboard = new Recency();
  #primary = new Recency();
  #look: Promise<Signature[]> | undefined;
  /** One clip goes at a time, so that each answer is known to be its own. */
  #queue: Promise<unknown> = Promise.resolve();
  #onSettled: (failure: Failure | undefined) => void = () => {};

  constructor(options: ClipboardOptions, signal: AbortSignal) {
    this.#options = options;
    this.#signal = signal;
    const on = (target: EventTarget | undefined, type: string, tell: (to: Recency) => void) =>
      target?.addEventListener(type, () => this.#both.forEach(tell), { signal });
    on(window, "blur", (it) => it.left());
    on(document, "visibilitychange", (it) => it.left());
    on(document, "copy", (it) => it.copied());
    on(navigator.clipboard, "clipboardchange", (it) => it.changed());
  }

  get state(): Readonly<ClipboardState> {
    return this.#state;
  }

  /** Goes on from a lost session with the same host, whose counts have started again. */
  resumeFrom(lost: SharedClipboard): void {
    const { enabled, hasUntaken } = lost.#state;
    this.#update({ enabled });
    if (this.#heard.clipboard > 0) return;
    this.#clipboard = lost.#clipboard;
    if (this.#heard.primary === 0) this.#primary = lost.#primary;
    for (const recency of this.#both) recency.reconnected();
    this.#fromHost = lost.#fromHost;
    this.#update({ hasUntaken });
  }

  handle(output: ExchangeOutput): void {
    if (output.type === "allowed") this.#update({ allowed: output.allowance.clipboard });
    if (output.type === "clipSettled") this.#onSettled(output.failure);
    if (output.type === "setClipboard") void this.#receive(output.clip);
    if (output.type === "hostCopied") {
      const isSelection = output.counts.clipboard === this.#heard.clipboard;
      this.#heard = output.counts;
      if (!isSelection) this.#forgetHosts();
      this.#outdate(isSelection ? [this.#primary] : this.#both);
    }
    // The program that copied has ended, and the newest copy is now only here.
    if (output.type === "hostCleared" && this.#fromHost && !this.#state.hasUntaken) {
      this.#clipboard.prefer();
    }
    if (output.type === "clipWithheld" && this.#state.enabled) {
      this.#options.onProblem("What the host copied is too large to share. The limit is 16 MiB.");
    }
  }

  setEnabled(enabled: boolean): void {
    this.#forgetHosts();
    this.#update({ enabled });
  }

  readonly paste: PasteHandler = (pasted, mayPastePrimary) => {
    const content = local.contentOf(pasted);
    const signature = local.signatureOf(content);
    const [clipboardDoubt, primaryDoubt] = this.#both.map((recency) => recency.pasted(signature));
    const [clipboardThen, primaryThen] = this.#both.map(({ isNewer }) => isNewer);
    return () =>
      this.#send(async () => {
        // The host may have copied something while this paste waited its turn.
        const heard = this.#heard;
        const clipboard = Boolean((await clipboardThen) && (await this.#clipboard.isNewer));
        const primary = Boolean(
          mayPastePrimary && (await primaryThen) && (await this.#primary.isNewer),
        );
        const isInDoubt = (await clipboardDoubt) || (mayPastePrimary && (await primaryDoubt));
        if (isInDoubt && content) this.#options.onProblem(IN_DOUBT);
        return this.#deliver(content, signature, { clipboard, primary, heard });
      });
  };

  /** For pasting from a menu on the host, whichever copy is newer. */
  sendMine(): Promise<boolean> {
    const reading = local.read();
    return this.#send(async () => {
      const content = await reading;
      const signature = local.signatureOf(content);
      for (const recency of this.#both) void recency.pasted(signature);
      this.#primary.prefer();
      const terms = { clipboard: true, primary: false, heard: this.#heard };
      return this.#deliver(content, signature, terms);
    });
  }

  /** Puts what the host copied on this clipboard. Most browsers allow that soon after a click. */
  async take(): Promise<void> {
    const content = this.#fromHost;
    if (content === undefined) return;
    const isTaken = this.#isInUse && (await this.#write(content));
    if (content === this.#fromHost) this.#update({ hasUntaken: !isTaken });
  }

  get #both(): Recency[] {
    return [this.#clipboard, this.#primary];
  }

  get #isInUse(): boolean {
    return this.isShown && this.#state.enabled && !document.hidden && !this.#signal.aborted;
  }

  async #receive(clip: Clip): Promise<void> {
    const succeeded = this.#state.enabled;
    if (succeeded) {
      this.#fromHost = local.fromClip(clip);
      for (const recency of this.#both) recency.hostCopied(!document.hasFocus());
      await this.take();
    }
    this.#options.send({ type: "clipboardSet", succeeded });
  }

  async #write(content: local.Content): Promise<boolean> {
    try {
      await local.write(content);
    } catch {
      this.#outdate(this.#both);
      return false;
    }
    const [signature, isText] = [local.signatureOf(content), typeof content === "string"];
    for (const recency of this.#both) {
      recency.hostCopied(!document.hasFocus());
      recency.holds(signature, isText);
    }
    // A browser may change a picture's colours as it takes it.
    this.#look = undefined;
    if (!isText) this.#outdate(this.#both);
    return true;
  }

  /** Where the user allows it, a look at this clipboard tells its old clip from a later one. */
  #outdate(recencies: Recency[]): void {
    const takers = recencies.map((recency) => recency.hostCopied(!document.hasFocus()));
    if (!this.#isInUse || !this.#state.allowed) return;
    this.#look ??= local.readUnasked().then((content) => {
      this.#look = undefined;
      return content === undefined ? [] : [local.signatureOf(content)];
    });
    void this.#look.then(([signature]) => {
      if (signature) for (const take of takers) take(signature);
    });
  }

  #forgetHosts(): void {
    this.#fromHost = undefined;
    this.#update({ hasUntaken: false });
  }

  /** `deliver` gives what went wrong, if anything did. */
  #send(deliver: () => Promise<string | undefined>): Promise<boolean> {
    const sending = this.#queue.then(async () => {
      const problem = await deliver().catch((thrown) =>
        thrown instanceof RangeError
          ? thrown.message
          : "This browser did not let the page read the clipboard.",
      );
      if (problem) this.#options.onProblem(problem);
      return !problem;
    });
    this.#queue = sending;
    return sending;
  }

  async #deliver(content: local.Content, signature: Signature, terms: PasteTerms) {
    if (!content || !(terms.clipboard || terms.primary)) return undefined;
    const clip = await local.toClip(content);
    if (terms.clipboard && terms.heard.clipboard === this.#heard.clipboard) this.#forgetHosts();
    this.#update({ isSending: true });
    const failure = await new Promise<Failure | undefined>((resolve) => {
      this.#onSettled = resolve;
      this.#options.send({ type: "pasted", clip, terms });
    });
    this.#update({ isSending: false });
    if (!failure && terms.clipboard) this.#clipboard.delivered(signature);
    if (!failure && terms.primary) this.#primary.delivered(signature);
    return failure?.message;
  }

  #update(change: Partial<ClipboardState>): void {
    this.#state = { ...this.#state, ...change };
    this.#options.onChange(this.#state);
  }
}
