import { useSignal } from "@preact/signals";
import { createPortal } from "preact";
import { useEffect } from "preact/hooks";
import {
  type ConnectionInfo,
  type DesktopView,
  formatBytes,
  type ScreenStatistics,
} from "../../../sdk/page.ts";
import { PATH_NAMES } from "./facts.tsx";

const INTERVAL_MS = 1000;
/** Older figures say nothing of the link as it is. */
const FRESH_MS = 2500;

type Sample = ScreenStatistics & { at: number };

interface Props {
  view: DesktopView;
  info: ConnectionInfo;
  isDown: boolean;
}

/** It lies over a corner of the view. Nothing is measured without it. */
export function StatisticsOverlay({ view, info, isDown }: Props) {
  const samples = useSignal<Sample[]>([]);
  const isSilent = useSignal(false);
  useEffect(() => {
    samples.value = [];
    if (isDown) return;
    let answeredAt = performance.now();
    const measure = () => {
      isSilent.value = performance.now() - answeredAt > FRESH_MS;
      view.measure((statistics) => {
        answeredAt = performance.now();
        isSilent.value = false;
        samples.value = [...samples.value.slice(-1), { ...statistics, at: answeredAt }];
      });
    };
    measure();
    const timer = setInterval(measure, INTERVAL_MS);
    return () => clearInterval(timer);
  }, [view, isDown, samples, isSilent]);

  const trouble = isDown ? "Down" : isSilent.value ? "Not answering" : undefined;
  const rows = {
    Link: trouble ?? "Up",
    ...figures(trouble ? [] : samples.value),
    Screen: `${view.canvas.width}×${view.canvas.height}`,
    Path: isDown ? undefined : (PATH_NAMES[info.path] ?? info.path),
    Suite: info.suite,
  };
  const list = (
    <dl class="statistics" aria-label="Statistics">
      {Object.entries(rows).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value ?? (trouble ? "–" : "…")}</dd>
        </div>
      ))}
    </dl>
  );
  return createPortal(list, view.overlay);
}

function figures(samples: Sample[]) {
  const [earlier, later] = samples;
  const latest = later ?? earlier;
  const rate = (total: keyof ScreenStatistics) =>
    earlier && later ? ((later[total] - earlier[total]) * 1000) / (later.at - earlier.at) : 0;
  return {
    "Round trip": latest && `${latest.roundTripMs} ms`,
    "Frame rate": later && `${Math.round(rate("frames"))} fps`,
    Picture: later && (rate("videoFrames") > 0 ? "Video where it moves" : "Lossless"),
    "Data rate": later && `${formatBytes(rate("bytes"))}/s`,
    Received: latest && formatBytes(latest.bytes),
  };
}
