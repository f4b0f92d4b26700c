// Which Send box a drop or a paste is meant for.

import { signal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { codeBox, type SendBox } from "./send-box.ts";

/** The boxes on screen, by the card or row that holds each. */
const shown = new Map<Node, SendBox>();

/** The box that would take what is being dragged. */
export const dropBox = signal<SendBox>();

/** Makes all of `area` a target for `box`. */
export function useAim(area: RefObject<HTMLElement | null>, box: SendBox | undefined): void {
  useLayoutEffect(() => {
    const element = area.current;
    if (!element || !box) return;
    shown.set(element, box);
    return () => void shown.delete(element);
  }, [area, box]);
}

export function boxAround(target: EventTarget | null | undefined): SendBox | undefined {
  if (!(target instanceof Node)) return undefined;
  return [...shown].find(([area]) => area.contains(target))?.[1];
}

/** `undefined` if it could be meant for any of several. */
export function boxForDrop({ target }: Event): SendBox | undefined {
  return boxAround(target) ?? onlyBox();
}

/** `undefined` if it could be meant for any of several. */
export function boxForPaste({ target }: Event): SendBox | undefined {
  const [told, focused] = [boxAround(target), boxAround(document.activeElement)];
  // A browser aims a paste at the selection, which a click on a button leaves where it was.
  const isStale = told === boxAround(getSelection()?.anchorNode);
  const aimed = isStale ? (focused ?? told) : (told ?? focused);
  return aimed?.isOpen.value ? aimed : onlyBox();
}

function onlyBox(): SendBox | undefined {
  const open = [...shown.values()].filter((box) => box.isOpen.value);
  return open.length > 1 ? undefined : (open[0] ?? codeBox);
}
