import type { Paired } from "../../../sdk/page.ts";

export function Comparison({ fingerprint }: { fingerprint: string }) {
  return (
    <div class="comparison">
      <p class="quiet">The other device must show the same fingerprint</p>
      <p class="code">{fingerprint}</p>
    </div>
  );
}

export function PairedOutcome({ device, takenName, calledItself, replaced }: Paired) {
  return (
    <>
      <Comparison fingerprint={device.fingerprint} />
      {takenName !== undefined && (
        <p class="note warning" role="alert">
          A device with another identity is already called <bdi>{takenName}</bdi>. If that one was
          reset, revoke it.
        </p>
      )}
      {calledItself !== undefined && (
        <p class="note">
          It now calls itself <bdi>{calledItself}</bdi>, and stays <bdi>{device.name}</bdi> here
          until you rename it.
        </p>
      )}
      <p class="quiet">
        If it differs, or you did not mean to pair, revoke the device. It can do nothing here
        without asking you.{replaced && " This replaces the earlier pairing with it."}
      </p>
    </>
  );
}
