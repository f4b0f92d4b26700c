/** Equal for equal clips. It is a promise because a picture has to be decoded. */
export type Signature = Promise<string>;

/**
 * Whether this browser's clipboard is newer than one of the host's selections.
 *
 * A page may look at the clipboard only during a paste, and is not told when it was filled. So a
 * clip is new if it differs from the last one seen, and the user has had a chance to copy it since
 * the host's last copy. In doubt the host's stays, as replacing it could lose a cut.
 */
export class Recency {
  #isNewer = Promise.resolve(false);
  #seen: Signature | undefined;
  /** Whether a clip other than the one seen would have been copied after the host's. */
  #mayHaveCopied = true;
  #hasLeft = true;
  #looks = 0;

  get isNewer(): Promise<boolean> {
    return this.#isNewer;
  }

  /** The user is in another window, and may copy something there. */
  left(): void {
    this.#mayHaveCopied = this.#hasLeft = true;
  }

  copied(): void {
    this.#isNewer = Promise.resolve(true);
  }

  /** The browser says that the clipboard was set. Our own writes and their echoes do that too. */
  changed(): void {
    if (this.#hasLeft) this.copied();
  }

  /** Returns what takes a look at this clipboard, which counts only until there is other news. */
  hostCopied(isAway: boolean): (signature: Signature) => void {
    this.#isNewer = Promise.resolve(false);
    this.#mayHaveCopied = this.#hasLeft = isAway;
    const look = ++this.#looks;
    return (signature) => look === this.#looks && this.holds(signature);
  }

  /** The clipboard holds this, and any other clip is newer if this signature `isExact`. */
  holds(signature: Signature, isExact = true): void {
    this.#looks++;
    this.#seen = signature;
    this.#mayHaveCopied = isExact || this.#hasLeft;
  }

  pasted(signature: Signature): void {
    const mayHaveCopied = this.#mayHaveCopied;
    this.#isNewer = Promise.all([this.#isNewer, this.#seen, signature]).then(
      ([wasNewer, seen, pasted]) => wasNewer || (mayHaveCopied && pasted !== seen),
    );
    this.#hasLeft = false;
    this.holds(signature);
  }

  /** The host has this clip now, or a newer one. */
  delivered(signature: Signature): void {
    this.#isNewer = Promise.all([this.#isNewer, this.#seen, signature]).then(
      ([wasNewer, seen, delivered]) => wasNewer && delivered !== seen,
    );
  }
}
