// Reads and writes this browser's clipboard.

import type { Clip } from "../core.ts";
import type { Signature } from "./recency.ts";

const PNG = "image/png";
/** As in the core, which enforces it. Checked here so that a huge picture is not even read. */
const MAX_CLIP_BYTES = 16 * 1024 * 1024;
/** Pictures are compared at this width and height. */
const THUMBNAIL = 128;

/** What the clipboard holds. Text comes first, as a spreadsheet copies a picture of its cells too. */
export type Content = string | Blob;

export function contentOf(pasted: DataTransfer): Content {
  const files = [...pasted.files];
  return pasted.getData("text/plain") || (files.find(({ type }) => type === PNG) ?? files[0] ?? "");
}

/** The browser asks for permission. */
export async function read(): Promise<Content> {
  const [item] = await navigator.clipboard.read();
  const get = (type: string) => (item?.types.includes(type) ? item.getType(type) : undefined);
  return (await (await get("text/plain"))?.text()) || ((await get(PNG)) ?? "");
}

/** Gives nothing unless the user has already allowed it. */
export async function readUnasked(): Promise<Content | undefined> {
  try {
    const name = "clipboard-read" as PermissionName;
    const { state } = await navigator.permissions.query({ name });
    return state === "granted" ? await read() : undefined;
  } catch {
    return undefined;
  }
}

export async function write(content: Content): Promise<void> {
  if (typeof content === "string") return navigator.clipboard.writeText(content);
  return navigator.clipboard.write([new ClipboardItem({ [PNG]: content })]);
}

export function fromClip(clip: Clip): Content {
  if (clip.type === "text") return clip.text;
  return new Blob([clip.bytes as Uint8Array<ArrayBuffer>], { type: PNG });
}

/** Throws a `RangeError`, with a message for the user, for what cannot be shared. */
export async function toClip(content: Content): Promise<Clip> {
  const isText = typeof content === "string";
  if (!isText && content.type !== PNG) {
    throw new RangeError("A file cannot be pasted on the host. Drop it on the screen to send it.");
  }
  if ((isText ? content.length : content.size) > MAX_CLIP_BYTES) {
    throw new RangeError(
      "The clipboard holds over 16 MiB, so it was not shared. Send it as a file.",
    );
  }
  if (isText) return { type: "text", text: content };
  return { type: "png", bytes: new Uint8Array(await content.arrayBuffer()) };
}

/** Windows changes line ends and browsers encode a picture afresh, so neither counts. */
export async function signatureOf(content: Content): Signature {
  if (typeof content === "string") return `text ${content.replaceAll("\r\n", "\n")}`;
  const isPicture = content.type === PNG && content.size <= MAX_CLIP_BYTES;
  const pixels = isPicture && (await thumbnailOf(content).catch(() => undefined));
  return pixels ? `picture ${pixels}` : `file ${content.type} ${content.size}`;
}

async function thumbnailOf(picture: Blob): Promise<string> {
  const bitmap = await createImageBitmap(picture);
  const context = new OffscreenCanvas(THUMBNAIL, THUMBNAIL).getContext("2d");
  if (context) context.imageSmoothingQuality = "high";
  context?.drawImage(bitmap, 0, 0, THUMBNAIL, THUMBNAIL);
  const size = `${bitmap.width}×${bitmap.height}`;
  bitmap.close();
  return `${size} ${context?.getImageData(0, 0, THUMBNAIL, THUMBNAIL).data}`;
}
