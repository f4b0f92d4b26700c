// This browser's audit log, for its connections and for the page's viewer.

import * as wasm from "../../../wasm/core.js";
import { AuditLog } from "../../audit.ts";
import type { AuditEntry, AuditFilter, AuditFormat } from "../../core.ts";
import { withEntries } from "../indexed-db.ts";
import type { DeviceList } from "../messages.ts";

export interface AuditReport {
  entries: AuditEntry[];
  isIntact: boolean;
  /** In sentences. */
  verdict: string[];
}

const DATABASE = { name: "skybridge-audit", version: 1, stores: ["files"], holds: "audit entries" };

/** Each of the log's files is a value under its name. */
function withFiles<Result>(
  mode: IDBTransactionMode,
  work: (files: Map<string, unknown>) => Result,
) {
  return withEntries(DATABASE, "files", mode, work);
}

let log: AuditLog | undefined;
let fault: string | undefined;

/** Made on first use, since it needs the core. */
export function auditLog(): AuditLog {
  log ??= new AuditLog(withFiles, ({ message }) => {
    fault = `Some events could not be stored. ${message}`;
  });
  return log;
}

export async function auditReport(
  filter: AuditFilter,
  { devices }: DeviceList,
): Promise<AuditReport> {
  await auditLog().settled();
  const names = devices.map(({ id, name }): [string, string] => [id, name]);
  return withFiles("readonly", (files) => {
    const [isIntact, verdict] = wasm.verifyAudit(files, names);
    if (fault) verdict.push(fault);
    return { entries: wasm.readAudit(files, filter), isIntact, verdict };
  });
}

export function exportAudit(format: AuditFormat, filter: AuditFilter): Promise<string> {
  return withFiles("readonly", (files) => wasm.exportAudit(files, filter, format));
}
