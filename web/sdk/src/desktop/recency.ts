/**
 * Equal for equal clips. A picture's begins with its kind and size, as two words. It is a promise
 * because a picture has to be decoded.
 */
export type Signature = Promise<string>;

/**
 * Whether this browser's clipboard is newer than one of the host's selections.
 *
 * A page may look at the clipboard only during a paste, and most browsers do not say when it was
 * filled. Once the host has copied, a clip is newer only on evidence: the browser tells of a copy,
 * or the clip differs from the last one seen and the user has had a chance to copy it since. In
 * doubt the host's stays, as replacing it could lose a cut.
 */
export class Recency {
  #isNewer = Promise.resolve(true);
  /** Absent if the clipboard has not been seen since it was last known to change. */
  #seen: Signature | undefined;
  #isExact = true;
  /** Whether a clip other than the one seen would have been copied after the host's. */
  #mayHaveCopied = true;
  #hasLeft = true;
  #mayHaveMissedChange = false;
  #looks = 0;

  get isNewer(): Promise<boolean> {
    return this.#isNewer;
  }

  /** The user is in another window, and may copy something there. */
  left(): void {
    this.#mayHaveCopied = this.#hasLeft = true;
  }

  /** This clipboard wins, though nothing new is on it. */
  prefer(): void {
    this.#isNewer = Promise.resolve(true);
  }

  copied(): void {
    this.prefer();
    this.#looks++;
    this.#seen = undefined;
  }

  /** The browser says that the clipboard was set. Our own writes and their echoes do that too. */
  changed(): void {
    if (this.#hasLeft) this.copied();
  }

  /** The host was out of reach, and may have lost its clip meanwhile. */
  reconnected(): void {
    this.#mayHaveMissedChange = true;
  }

  /** Returns what takes a look at this clipboard, which counts only until the next change. */
  hostCopied(isAway: boolean): (signature: Signature) => void {
    this.#isNewer = Promise.resolve(false);
    this.#mayHaveCopied = this.#hasLeft = isAway;
    this.#mayHaveMissedChange = false;
    const look = ++this.#looks;
    return (signature) => look === this.#looks && this.holds(signature);
  }

  /** The clipboard holds this, or else a picture of the same size unless it `isExact`. */
  holds(signature: Signature, isExact = true): void {
    this.#looks++;
    this.#seen = signature;
    this.#isExact = isExact;
    this.#mayHaveCopied = isExact || this.#hasLeft;
  }

  /** Resolves to whether the host's stays only for lack of evidence. */
  async pasted(signature: Signature): Promise<boolean> {
    const [hasLeft, mayHaveMissedChange] = [this.#hasLeft, this.#mayHaveMissedChange];
    const isNew = this.#mayHaveCopied ? this.#differs(signature) : false;
    const isNewer = Promise.all([this.#isNewer, isNew]).then((signs) => signs.includes(true));
    this.#isNewer = isNewer;
    this.#hasLeft = this.#mayHaveMissedChange = false;
    this.holds(signature);
    const wouldBeTold = "onclipboardchange" in (navigator.clipboard ?? {});
    const mayBeNew = hasLeft && !wouldBeTold && (await isNew) === undefined;
    return !(await isNewer) && (mayBeNew || mayHaveMissedChange);
  }

  /** The host has this clip now, or a newer one. */
  delivered(signature: Signature): void {
    this.#isNewer = Promise.all([this.#isNewer, this.#seen, signature]).then(
      ([wasNewer, seen, delivered]) => wasNewer && delivered !== seen,
    );
  }

  /** Gives nothing if there is no telling. */
  async #differs(signature: Signature): Promise<boolean | undefined> {
    const isExact = this.#isExact;
    const [seen, pasted] = await Promise.all([this.#seen, signature]);
    if (seen === undefined) return undefined;
    if (seen === pasted) return false;
    return isExact || outline(seen) !== outline(pasted) ? true : undefined;
  }
}

function outline(signature: string): string {
  return signature.split(" ", 2).join(" ");
}
