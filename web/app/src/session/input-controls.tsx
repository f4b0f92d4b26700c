import { useLayoutEffect, useState } from "preact/hooks";
import type { InputCapture, InputState, ModifierName } from "../../../sdk/page.ts";
import { Menu, MenuItem, ToolButton } from "./toolbar.tsx";

type Chord = [label: string, key: string, ...modifiers: ModifierName[]];

/** Those that a browser or the viewer's own system would keep for itself. */
const RESERVED: Chord[] = [
  ["Ctrl+Alt+Del", "Delete", "control", "alt"],
  ["Alt+Tab", "Tab", "alt"],
  ["Alt+F4", "F4", "alt"],
  ["Super", "", "meta"],
  ["Ctrl+W", "w", "control"],
  ["Ctrl+T", "t", "control"],
  ["Ctrl+N", "n", "control"],
  ["Ctrl+Q", "q", "control"],
  ["Ctrl+Tab", "Tab", "control"],
  ["F11", "F11"],
  ["Print Screen", "PrintScreen"],
  ["Shift+Esc", "Escape", "shift"],
];

const LATCHES: [label: string, ModifierName][] = [
  ["Ctrl", "control"],
  ["Alt", "alt"],
  ["Super", "meta"],
];

const ARROWS = { Left: "←", Up: "↑", Down: "↓", Right: "→" };

interface Props {
  input: InputCapture;
  state: Readonly<InputState>;
}

export function useInputState(input: InputCapture | undefined) {
  const [state, setState] = useState<Readonly<InputState>>();
  useLayoutEffect(() => {
    if (input) input.onChange = setState;
  }, [input]);
  return state ?? input?.state;
}

export function InputControls({ input, state, complain }: Props & { complain(why: string): void }) {
  const lockPointer = () =>
    input
      .lockPointer()
      .catch(() => complain("The browser did not give up the pointer. Try again."));
  return (
    <>
      <KeyboardButton input={input} state={state} />
      <Menu icon="command" label="Keys and pointer" marked={state.physicalKeys}>
        <p class="menu-heading">Press on the host</p>
        <div class="keycaps">
          {RESERVED.map(([label, ...chord]) => (
            <MenuItem key={label} label={label} onClick={() => input.press(...chord)} />
          ))}
        </div>
        <hr />
        <MenuItem
          label="Physical keys"
          detail="Keys are held down, in the host's layout"
          checked={state.physicalKeys}
          onClick={() => input.setPhysicalKeys(!state.physicalKeys)}
        />
        {matchMedia("(any-pointer: fine), (any-pointer: none)").matches && (
          <MenuItem
            label="Lock the pointer"
            detail="Relative motion, until Esc"
            onClick={lockPointer}
          />
        )}
      </Menu>
    </>
  );
}

export function KeyboardButton({ input, state }: Props) {
  if (navigator.maxTouchPoints === 0) return null;
  return (
    <ToolButton
      icon="keyboard"
      label="On-screen keyboard"
      pressed={state.onScreenKeyboard}
      onClick={() => input.setOnScreenKeyboard(!state.onScreenKeyboard)}
    />
  );
}

/** The keys that a phone's keyboard lacks. Pressing one must not take the focus from it. */
export function KeyRow({ input, state }: Props) {
  const keepFocus = (event: Event) => event.preventDefault();
  const cap = (label: string, onClick: () => void, more: object = {}) => (
    <button key={label} type="button" onMouseDown={keepFocus} onClick={onClick} {...more}>
      {label}
    </button>
  );
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset belongs in a form
    <div class="key-row" role="group" aria-label="Extra keys">
      {cap("Esc", () => input.press("Escape"))}
      {cap("Tab", () => input.press("Tab"))}
      {LATCHES.map(([label, name]) =>
        cap(label, () => input.toggleLatch(name), { "aria-pressed": state.latched.includes(name) }),
      )}
      {Object.entries(ARROWS).map(([name, arrow]) =>
        cap(arrow, () => input.press(`Arrow${name}`), { "aria-label": name }),
      )}
    </div>
  );
}
