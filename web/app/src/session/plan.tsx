import { useState } from "preact/hooks";
import type { ConflictChoice, ReceivePlan } from "../../../sdk/page.ts";
import type { Session } from "../state/session.ts";

const CHOICES: Record<ConflictChoice, string> = {
  keepBoth: "Keep both",
  skip: "Keep what is there",
  overwrite: "Replace what differs",
};

/** Asked only when the chosen folder already has some of the names, or would gain hidden ones. */
export function PlanQuestion({ session, plan }: { session: Session; plan: ReceivePlan }) {
  const [choice, setChoice] = useState<ConflictChoice>("keepBoth");
  const [dotfiles, setDotfiles] = useState(false);
  const save = () => session.settle({ choices: plan.conflicts.map(() => choice), dotfiles });
  return (
    <>
      {plan.conflicts.length > 0 && (
        <fieldset>
          <legend>
            That folder already has <bdi>{plan.conflicts.map(({ name }) => name).join(", ")}</bdi>.
          </legend>
          {(Object.keys(CHOICES) as ConflictChoice[]).map((value) => (
            <label key={value} class="choice">
              <input
                type="radio"
                name={`conflict-${session.id}`}
                checked={choice === value}
                onChange={() => setChoice(value)}
              />
              {CHOICES[value]}
            </label>
          ))}
        </fieldset>
      )}
      {plan.dotfiles.length > 0 && (
        <label class="choice">
          <input type="checkbox" checked={dotfiles} onChange={() => setDotfiles(!dotfiles)} />
          <span>
            Also save <bdi>{plan.dotfiles.join(", ")}</bdi>. Hidden files can change how programs
            run.
          </span>
        </label>
      )}
      <div class="actions">
        <button type="button" class="button primary" onClick={save}>
          Save
        </button>
        <button type="button" class="button" onClick={() => session.decline()}>
          Decline
        </button>
      </div>
    </>
  );
}
