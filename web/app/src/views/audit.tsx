import { useEffect, useState } from "preact/hooks";
import {
  type AuditEntry,
  type AuditFilter,
  type AuditFormat,
  type AuditReport,
  destinations,
  messageOf,
  type Severity,
} from "../../../sdk/page.ts";
import { core } from "../state/core.ts";
import { deviceList } from "../state/devices.ts";

const SHOWN_AT_ONCE = 100;
const DAY_MS = 24 * 60 * 60 * 1000;

export function AuditView() {
  const [filter, setFilter] = useState<AuditFilter>({});
  const [report, setReport] = useState<AuditReport | string>();
  useEffect(() => {
    core
      .then((worker) => worker.auditReport(filter))
      .then(setReport, (thrown) => setReport(messageOf(thrown)));
  }, [filter]);

  return (
    <section class="sheet audit">
      <h1>Audit log</h1>
      <p class="quiet">
        Every security event in this browser, each chained to the one before. It holds no keys and
        no file names.
      </p>
      {typeof report === "string" && (
        <p class="note failure" role="alert">
          {report}
        </p>
      )}
      {typeof report === "object" && (
        <>
          <p
            class={report.isIntact ? "note" : "note failure"}
            role="status"
            data-intact={report.isIntact}
          >
            {report.verdict.join(" ")}
          </p>
          <Filters filter={filter} onChange={(change) => setFilter({ ...filter, ...change })} />
          <Entries entries={report.entries} />
        </>
      )}
    </section>
  );
}

function Filters({
  filter,
  onChange,
}: {
  filter: AuditFilter;
  onChange(change: AuditFilter): void;
}) {
  async function save(format: AuditFormat) {
    const text = await (await core).exportAudit(format, filter);
    const url = URL.createObjectURL(new Blob([text]));
    destinations.startDownload(url, `skybridge-audit.${format}`);
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  }
  const devices = deviceList.value?.devices ?? [];
  return (
    <div class="filters">
      <Select
        label="Device"
        options={[["", "All"], ...devices.map(({ id, name }): [string, string] => [id, name])]}
        onChange={(deviceId) => onChange({ deviceId })}
      />
      <Select
        label="Severity"
        options={[
          ["info", "All"],
          ["warning", "Warning or worse"],
          ["high", "High"],
        ]}
        onChange={(severity) => onChange({ severity: severity as Severity })}
      />
      <Select
        label="Time"
        options={[
          ["", "All"],
          ["1", "Last day"],
          ["7", "Last week"],
          ["30", "Last 30 days"],
        ]}
        onChange={(days) =>
          onChange({ since: days ? Date.now() - Number(days) * DAY_MS : undefined })
        }
      />
      <div class="actions">
        <button type="button" class="button" onClick={() => save("jsonl")}>
          Export JSON Lines
        </button>
        <button type="button" class="button" onClick={() => save("csv")}>
          Export CSV
        </button>
      </div>
    </div>
  );
}

function Select(props: {
  label: string;
  options: [value: string, text: string][];
  onChange(value: string | undefined): void;
}) {
  return (
    <label>
      {props.label}
      <select onChange={({ currentTarget }) => props.onChange(currentTarget.value || undefined)}>
        {props.options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

function Entries({ entries }: { entries: AuditEntry[] }) {
  const [limit, setLimit] = useState(SHOWN_AT_ONCE);
  const nameOf = (id: string) =>
    deviceList.value?.devices.find((device) => device.id === id)?.name ?? id.slice(0, 8);
  if (entries.length === 0) return <p class="quiet">No entries.</p>;
  return (
    <>
      <ul class="entries" aria-label="Entries, newest first">
        {entries
          .slice(-limit)
          .reverse()
          .map(({ seq, hash, time, severity, deviceId, summary }) => (
            <li key={hash} data-severity={severity}>
              <span class="quiet">
                {seq} · {new Date(time).toLocaleString()}
                {deviceId && (
                  <>
                    {" "}
                    · <bdi>{nameOf(deviceId)}</bdi>
                  </>
                )}
              </span>
              <span>
                {severity !== "info" && <strong>{severity}: </strong>}
                {summary}
              </span>
            </li>
          ))}
      </ul>
      {entries.length > limit && (
        <button type="button" class="button" onClick={() => setLimit(limit + SHOWN_AT_ONCE)}>
          Show older entries
        </button>
      )}
    </>
  );
}
