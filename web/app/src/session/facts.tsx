import type { ConnectionInfo } from "../../../sdk/page.ts";
import { Icon } from "../parts/icon.tsx";

export const PATH_NAMES: Record<string, string> = { relay: "Relay", webrtc: "Direct (WebRTC)" };

/** How a connection is protected, and which way its data goes. */
export function Facts({ info }: { info: ConnectionInfo }) {
  return (
    <dl class="facts">
      <div>
        <dt>Encryption</dt>
        <dd class={info.postQuantum ? "good" : "weak"}>
          <Icon name={info.postQuantum ? "lock" : "alert"} />
          {info.postQuantum ? "Post-quantum" : "Not post-quantum"}
        </dd>
      </div>
      <div>
        <dt>Suite</dt>
        <dd title={`Computed by ${info.provider}`} data-provider={info.provider}>
          {info.suite}
          {!info.forwardSecret && " (no forward secrecy)"}
        </dd>
      </div>
      <div>
        <dt>Path</dt>
        <dd data-path={info.path}>
          {PATH_NAMES[info.path] ?? info.path}
          {info.via && ", through three hops"}
        </dd>
      </div>
      <div title="Both sides see the same fingerprint.">
        <dt>Fingerprint</dt>
        <dd class="fingerprint">{info.fingerprint}</dd>
      </div>
    </dl>
  );
}
