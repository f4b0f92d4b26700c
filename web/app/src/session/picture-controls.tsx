import { useSignal } from "@preact/signals";
import type { ConnectionInfo, DesktopView, DisplayLayout } from "../../../sdk/page.ts";
import type { Screen } from "../state/screen.ts";
import { StatisticsOverlay } from "./statistics.tsx";
import { Menu, MenuItem, ToolButton } from "./toolbar.tsx";

/** The toolbar's controls for what is shown, and how large. */
export function PictureControls({ screen, info }: { screen: Screen; info?: ConnectionInfo }) {
  const showsStatistics = useSignal(false);
  const view = screen.view.value;
  const state = screen.state.value;
  if (!view || !state) return null;
  const { layout, control, resizesHost } = state;
  const isActual = state.scaling === "actual";
  return (
    <>
      {layout && layout.monitors.length > 1 && <MonitorMenu view={view} layout={layout} />}
      <ToolButton
        icon="actualSize"
        label="Actual size"
        pressed={isActual}
        onClick={() => view.setScaling(isActual ? "fit" : "actual")}
      />
      {control && layout?.resizable && (
        <ToolButton
          icon="resize"
          label="Resize host"
          pressed={resizesHost}
          onClick={() => view.setResizesHost(!resizesHost)}
        />
      )}
      {document.fullscreenEnabled && (
        <ToolButton
          icon="fullScreen"
          label="Full screen"
          onClick={() => view.setFullScreen(true)}
        />
      )}
      <ToolButton
        icon="chart"
        label="Statistics"
        pressed={showsStatistics.value}
        onClick={() => {
          showsStatistics.value = !showsStatistics.value;
        }}
      />
      {showsStatistics.value && info && (
        <StatisticsOverlay view={view} info={info} isDown={state.phase === "stale"} />
      )}
    </>
  );
}

function MonitorMenu({ view, layout }: { view: DesktopView; layout: DisplayLayout }) {
  return (
    <Menu icon="screen" label="Monitor">
      <MenuItem
        label="All monitors"
        checked={layout.shown === undefined}
        onClick={() => view.setMonitor(undefined)}
      />
      {layout.monitors.map(({ name, area }, index) => (
        <MenuItem
          key={index}
          label={name}
          detail={`${area.width}×${area.height}`}
          checked={layout.shown === index}
          onClick={() => view.setMonitor(index)}
        />
      ))}
    </Menu>
  );
}
