import { useLayoutEffect } from "preact/hooks";
import { type InputCapture, pickedFromInput } from "../../../sdk/page.ts";
import type { Exchange } from "../state/exchange.ts";
import type { Session } from "../state/session.ts";
import { canUpload, fetchOffered, upload } from "../state/side-transfers.ts";
import { closeMenu, Menu, MenuItem } from "./toolbar.tsx";

/** Longer text belongs on the clipboard: each character takes a key press. */
const MAX_TYPED_CHARS = 4000;

export function ClipboardMenu({ exchange, input }: { exchange: Exchange; input: InputCapture }) {
  const { clipboard } = exchange;
  const { allowed, enabled, hasUntaken } = exchange.clipboardState.value ?? clipboard.state;
  const isShared = allowed && enabled;
  useLayoutEffect(() => {
    input.setPasteHandler(isShared ? clipboard.paste : undefined);
    return () => input.setPasteHandler(undefined);
  }, [input, clipboard, isShared]);

  async function typeClipboard() {
    const text = await navigator.clipboard.readText().catch(() => undefined);
    if (text === undefined)
      exchange.complain("This browser did not let the page read the clipboard.");
    else if (text.length <= MAX_TYPED_CHARS) input.type(text);
    else exchange.complain(`That is too long to type. The limit is ${MAX_TYPED_CHARS} characters.`);
  }

  return (
    <Menu icon="clipboard" label="Clipboard" marked={isShared && hasUntaken}>
      {isShared && hasUntaken && (
        <MenuItem
          label="Take what the host copied"
          detail="This browser wants a click first"
          onClick={() => clipboard.take()}
        />
      )}
      {allowed ? (
        <MenuItem
          label="Share the clipboard"
          detail="The host gets yours only when you paste"
          checked={enabled}
          onClick={() => clipboard.setEnabled(!enabled)}
        />
      ) : (
        <p class="menu-heading">The host does not share its clipboard</p>
      )}
      {isShared && (
        <MenuItem
          label="Send my clipboard now"
          detail="To paste it from a menu on the host"
          onClick={() => clipboard.sendMine()}
        />
      )}
      <MenuItem
        label="Type my clipboard"
        detail="As key presses, where pasting does not work"
        onClick={typeClipboard}
      />
    </Menu>
  );
}

export function FilesMenu({ session, exchange }: { session: Session; exchange: Exchange }) {
  const { offered } = exchange.allowance.value;
  if (!canUpload(session) && offered.length === 0) return null;

  function onPick({ currentTarget: field }: { currentTarget: HTMLInputElement }) {
    const picked = pickedFromInput(field.files ?? []);
    field.value = "";
    closeMenu(field);
    if (picked.length > 0) upload(session, picked);
  }

  return (
    <Menu icon="folder" label="Files">
      {canUpload(session) && (
        <label class="menu-item">
          <span class="grow">
            Send files…<small>Or drop them on the screen</small>
          </span>
          <input type="file" class="unseen" multiple aria-label="Send files" onChange={onPick} />
        </label>
      )}
      {canUpload(session) && offered.length > 0 && <hr />}
      {offered.length > 0 && <p class="menu-heading">Fetch from the host</p>}
      {offered.map((name, item) => (
        <MenuItem key={item} label={name} onClick={() => fetchOffered(session, item)} />
      ))}
      {offered.length > 1 && (
        <MenuItem label="All of them" detail="As one ZIP" onClick={() => fetchOffered(session)} />
      )}
    </Menu>
  );
}
