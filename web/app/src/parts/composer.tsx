import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf, type Payload } from "../../../sdk/page.ts";
import { core } from "../state/core.ts";
import { isTextField } from "../state/drafts.ts";
import type { SendBox } from "../state/send-box.ts";

const FILE_NAME = "text.txt";

export function Composer({ box }: { box: SendBox }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [refusal, setRefusal] = useState("");
  const { text } = box;
  useEffect(() => {
    if (!isTextField(document.activeElement)) field.current?.focus();
  }, []);

  function close() {
    box.isComposing.value = false;
  }

  function send(payload: Payload) {
    box.text = "";
    close();
    box.send(payload);
  }

  async function submit(event: Event) {
    event.preventDefault();
    const typed = box.text;
    try {
      await (await core).checkText(typed);
    } catch (thrown) {
      return setRefusal(messageOf(thrown));
    }
    // It may have been sent or changed while the core was loading.
    if (typed !== "" && typed === box.text) send({ text: typed });
  }

  function sendAsFile() {
    send({ picked: [{ name: FILE_NAME, file: new File([text], FILE_NAME) }] });
  }

  return (
    <form class="composer" onSubmit={submit}>
      <textarea
        ref={field}
        aria-label="Text to send"
        placeholder="A note, a link, a password…"
        // Some browsers check spelling on a server.
        spellcheck={false}
        value={text}
        onInput={(event) => {
          box.text = event.currentTarget.value;
          setRefusal("");
        }}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void submit(event);
        }}
      />
      {refusal && (
        <p class="problem" role="alert">
          {refusal}
        </p>
      )}
      <div class="actions">
        <button type="submit" class="button primary" disabled={text === ""}>
          Send text
        </button>
        {refusal && (
          <button type="button" class="button" onClick={sendAsFile}>
            Send as a file
          </button>
        )}
        <button type="button" class="button" onClick={close}>
          Back
        </button>
      </div>
    </form>
  );
}
