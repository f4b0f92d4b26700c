// A browser that lets the page see its clipboard only during a paste, and tells of no change.

import { afterEach, expect, test, vi } from "vitest";
import { SharedClipboard } from "./clipboard.ts";
import { Recency } from "./recency.ts";

afterEach(() => vi.unstubAllGlobals());

function viewer(text) {
  const [window, lifetime] = [new EventTarget(), new AbortController()];
  const document = Object.assign(new EventTarget(), { hidden: false, hasFocus: () => true });
  const local = Object.assign(new EventTarget(), {
    text,
    writeText: async (text) => void Object.assign(local, { text }),
  });
  for (const [name, value] of Object.entries({
    window,
    document,
    navigator: { clipboard: local },
  })) {
    vi.stubGlobal(name, value);
  }
  const [sent, problems, counts] = [[], [], { clipboard: 0, primary: 0 }];
  const send = (input) => {
    if (input.type !== "pasted") return;
    sent.push(input);
    shared.handle({ type: "clipSettled", failure: undefined });
  };
  const options = { send, onChange() {}, onProblem: (problem) => problems.push(problem) };
  const shared = new SharedClipboard(options, lifetime.signal);
  shared.isShown = true;
  shared.handle({ type: "allowed", allowance: { clipboard: true, uploads: false, offered: [] } });
  return {
    shared,
    local,
    document,
    lifetime,
    problems,
    /** Goes to another window, and may copy there. */
    leave(text = local.text) {
      window.dispatchEvent(new Event("blur"));
      local.text = text;
    },
    async hostCopies(selection, text?) {
      counts[selection]++;
      shared.handle({ type: "hostCopied", counts: { ...counts } });
      if (text) shared.handle({ type: "setClipboard", clip: { type: "text", text } });
      await new Promise((resolve) => setTimeout(resolve));
    },
    /** Gives the host's selections that the paste asks to replace. */
    async paste({ isInsert = false, files = [] } = {}) {
      const data = { getData: () => local.text, files } as unknown as DataTransfer;
      if (!(await shared.paste(data, isInsert)())) return "dropped";
      const terms = sent.pop()?.terms;
      if (terms) expect(terms.heard).toEqual(counts);
      return ["clipboard", "primary"].filter((name) => terms?.[name]).join(" ");
    },
  };
}

test("a clip goes once, and to the primary selection only for Shift+Insert", async () => {
  const it = viewer("mine");
  expect(await it.paste()).toBe("clipboard");
  expect(await it.paste()).toBe("");
  expect(await it.paste({ isInsert: true })).toBe("primary");
  it.leave("newer");
  expect(await it.paste({ isInsert: true })).toBe("clipboard primary");
});

test("what the host copies and does not share outlasts a look at another window", async () => {
  const it = viewer("old");
  await it.hostCopies("clipboard");
  expect(await it.paste({ isInsert: true })).toBe("");
  it.leave();
  expect(await it.paste()).toBe("");
  it.leave("new");
  expect(await it.paste()).toBe("clipboard");
});

test("a selection on the host is newer than the clip, but is not its clipboard", async () => {
  const it = viewer("mine");
  await it.hostCopies("primary");
  expect(await it.paste({ isInsert: true })).toBe("clipboard");
});

test.for([
  ["a file or a password", (it) => it.hostCopies("clipboard"), ""],
  ["a selection", (it) => it.hostCopies("primary"), "clipboard"],
  [
    "a cut that came too late to be written",
    (it) => {
      it.local.writeText = () => Promise.reject(new Error("Document is not focused."));
      return it.hostCopies("clipboard", "cut");
    },
    "",
  ],
] as const)("%s outlasts a clip that was never seen", async ([, copy, replaced]) => {
  const it = viewer("old");
  await copy(it);
  it.leave();
  expect(await it.paste({ isInsert: true })).toBe(replaced);
  expect(it.problems).toEqual([expect.stringContaining("Send my clipboard now")]);
  it.leave("new");
  expect(await it.paste({ isInsert: true })).toBe("clipboard primary");
  expect(it.problems).toHaveLength(1);
});

test("a browser that tells of copies leaves no doubt", async () => {
  const it = viewer("first");
  Object.assign(it.local, { onclipboardchange: null });
  const copy = (text) => {
    it.leave(text);
    it.local.dispatchEvent(new Event("clipboardchange"));
  };
  await it.hostCopies("clipboard");
  copy("second");
  expect(await it.paste()).toBe("clipboard");

  copy("never pasted");
  await it.hostCopies("clipboard");
  it.leave();
  expect(await it.paste()).toBe("");
  expect(it.problems).toEqual([]);
});

test("a host's picture whose colours the browser changed is not a new copy", async () => {
  for (const [pasted, isNewer] of [
    ["picture 2×2 9,9", false],
    ["picture 3×2 9,9", true],
  ] as const) {
    viewer("");
    const recency = new Recency();
    recency.hostCopied(false);
    recency.holds(Promise.resolve("picture 2×2 8,8"), false);
    recency.left();
    await recency.pasted(Promise.resolve(pasted));
    expect(await recency.isNewer).toBe(isNewer);
  }
});

test("a redial keeps the order of the copies, and the user's choice not to share", async () => {
  const redial = (lost) => {
    const next = viewer(lost.local.text);
    next.shared.resumeFrom(lost.shared);
    lost.lifetime.abort();
    return next;
  };
  let it = viewer("old");
  await it.hostCopies("clipboard");
  it = redial(it);
  expect(await it.paste({ isInsert: true })).toBe("");
  it.leave("copied while the link was down");
  it = redial(it);
  expect(await it.paste()).toBe("clipboard");
  it.shared.setEnabled(false);
  expect(redial(it).shared.state.enabled).toBe(false);
});

test("the host's clip goes back only once the host has lost it", async () => {
  const it = viewer("old");
  await it.hostCopies("clipboard", "two\nlines");
  it.leave("two\r\nlines");
  expect(await it.paste()).toBe("");
  it.shared.handle({ type: "hostCleared" });
  expect(await it.paste()).toBe("clipboard");

  await it.hostCopies("clipboard");
  it.shared.handle({ type: "hostCleared" });
  expect(await it.paste()).toBe("");
});

test("the same text copied again counts where the browser tells of it", async () => {
  const it = viewer("mine");
  await it.paste();
  await it.hostCopies("clipboard");
  it.leave();
  it.local.dispatchEvent(new Event("clipboardchange"));
  expect(await it.paste()).toBe("clipboard");
});

test("what cannot be sent stops a paste only while it is the newest copy", async () => {
  const it = viewer("");
  const files = [new File(["x"], "report.pdf")];
  expect(await it.paste({ files })).toBe("dropped");
  it.leave("x".repeat(2 ** 24 + 1));
  expect(await it.paste()).toBe("dropped");
  expect(it.problems).toEqual([expect.stringContaining("file"), expect.stringContaining("16 MiB")]);
  await it.hostCopies("clipboard");
  expect(await it.paste()).toBe("");
});

test.for([
  ["closed", (it) => it.lifetime.abort()],
  ["behind another desktop", (it) => Object.assign(it.shared, { isShown: false })],
  ["in a hidden tab", (it) => Object.assign(it.document, { hidden: true })],
] as const)("a viewer that is %s leaves the clipboard alone", async ([, hide]) => {
  const it = viewer("mine");
  hide(it);
  await it.hostCopies("clipboard", "theirs");
  await it.shared.take();
  expect(it.local.text).toBe("mine");
});
