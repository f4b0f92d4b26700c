import { useEffect, useState } from "preact/hooks";
import { count, formatBytes, type Picked } from "../../../sdk/page.ts";
import { Icon } from "./icon.tsx";

const MAX_ITEMS_SHOWN = 1000;
const MAX_PICTURES = 12;

/** What is about to be sent. A pasted image is always called the same, so it is shown. */
export function Preview({ picked }: { picked: Picked[] }) {
  const unseen = picked.length - MAX_ITEMS_SHOWN;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it
    <ul class="items preview" tabIndex={0} aria-label="Items to send">
      {picked.slice(0, MAX_ITEMS_SHOWN).map((item, at) => (
        <li key={at}>
          <Icon name={"children" in item ? "folder" : "file"} />
          <bdi class="grow">{item.name}</bdi>
          <span class="quiet">{sizeOf(item)}</span>
          {at < MAX_PICTURES && "file" in item && item.file.type.startsWith("image/") && (
            <Picture file={item.file} />
          )}
        </li>
      ))}
      {unseen > 0 && <li>and {unseen.toLocaleString("en")} more</li>}
    </ul>
  );
}

function sizeOf(item: Picked): string {
  if ("children" in item) return count(item.children.length, "item");
  return "file" in item ? formatBytes(item.file.size) : "cannot be read";
}

function Picture({ file }: { file: File }) {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const made = URL.createObjectURL(file);
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [file]);
  if (!url) return null;
  return (
    <div class="picture">
      <img src={url} alt={`Preview of ${file.name}`} onError={() => setUrl(undefined)} />
    </div>
  );
}
