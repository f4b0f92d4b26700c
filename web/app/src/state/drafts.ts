// What has been typed and not yet used. It outlives its field, but never reaches storage, as it
// may be a password.

import { signal } from "@preact/signals";

const drafts = signal<ReadonlyMap<string, string>>(new Map());

export function draftOf(field: string): string | undefined {
  return drafts.value.get(field);
}

/** `undefined` forgets it. */
export function setDraft(field: string, text: string | undefined): void {
  const changed = new Map(drafts.peek());
  if (text === undefined) changed.delete(field);
  else changed.set(field, text);
  drafts.value = changed;
}

export function draftedFields(): string[] {
  return [...drafts.value.keys()];
}

export function isTextField(target: EventTarget | null): boolean {
  return target instanceof Element && target.matches("textarea, input[type=text]");
}
