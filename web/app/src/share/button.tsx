import { useSignal } from "@preact/signals";
import { messageOf } from "../../../sdk/page.ts";

/** All of screen sharing that the page loads before it is used. */
export function ShareButton() {
  const problem = useSignal<string>();
  if (!navigator.mediaDevices?.getDisplayMedia) return null;

  async function share() {
    problem.value = undefined;
    let stream: MediaStream | undefined;
    try {
      // First, as browsers allow it only straight after a click.
      stream = await navigator.mediaDevices.getDisplayMedia({ video: { frameRate: 30 } });
      (await import("./card.tsx")).shareScreen(stream);
    } catch (thrown) {
      for (const track of stream?.getTracks() ?? []) track.stop();
      problem.value = `Nothing is being shared: ${messageOf(thrown)}`;
    }
  }

  return (
    <>
      <p class="quiet">
        <button type="button" class="link" onClick={share}>
          Share this screen
        </button>{" "}
        from the browser, view only.
      </p>
      {problem.value && (
        <p class="note" role="alert">
          {problem.value}
        </p>
      )}
    </>
  );
}
