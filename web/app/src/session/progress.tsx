import { useEffect, useRef, useState } from "preact/hooks";
import { formatBytes, type TransferProgress } from "../../../sdk/page.ts";
import { formatDuration, percentDone } from "../format.ts";
import { Gauge } from "../parts/bridge.tsx";

const SAMPLE_EVERY_MS = 500;
const SAMPLES_KEPT = 10;

export function Progress({ progress }: { progress: TransferProgress | undefined }) {
  const {
    bytes = 0,
    total,
    transferredBytes = 0,
    checkedBytes = 0,
    checkTotal = 0,
  } = progress ?? {};
  const rate = useRate(transferredBytes);
  const pace = [
    checkedBytes < checkTotal &&
      `Comparing ${formatBytes(checkedBytes)} of ${formatBytes(checkTotal)}`,
    rate > 0 && `${formatBytes(rate)}/s`,
    rate > 0 && total && bytes < total && `${formatDuration((total - bytes) / rate)} left`,
  ];
  return (
    <div>
      <Gauge percent={percentDone(progress)} label="Progress" />
      <p class="figures">
        <span>
          <strong>{formatBytes(bytes)}</strong>
          {total ? ` of ${formatBytes(total)}` : ""}
        </span>
        <span>{pace.filter(Boolean).join(" · ")}</span>
      </p>
    </div>
  );
}

/** Bytes a second over the last few seconds. It falls to nothing when they stop. */
function useRate(bytes: number): number {
  const latest = useRef(bytes);
  latest.current = bytes;
  const [rate, setRate] = useState(0);
  useEffect(() => {
    const sample = () => ({ at: performance.now(), bytes: latest.current });
    const samples = [sample()];
    const timer = setInterval(() => {
      const newest = sample();
      const [oldest = newest] = samples;
      setRate((1000 * (newest.bytes - oldest.bytes)) / (newest.at - oldest.at));
      if (samples.push(newest) > SAMPLES_KEPT) samples.shift();
    }, SAMPLE_EVERY_MS);
    return () => clearInterval(timer);
  }, []);
  return rate;
}
