// This browser's audit log, for its connections and for the page's viewer.

import { AuditLog } from "../../audit.ts";
import type { AuditEntry, AuditFilter, AuditFormat } from "../../core.ts";
import { auditStorage } from "../audit-storage.ts";
import type { DeviceList } from "../messages.ts";

export interface AuditReport {
  entries: AuditEntry[];
  isIntact: boolean;
  /** In sentences. */
  verdict: string[];
}

let log: AuditLog | undefined;
let fault: string | undefined;

/** Made on first use, since it needs the core. */
export function auditLog(): AuditLog {
  log ??= new AuditLog(auditStorage, ({ message }) => {
    fault = `Some events could not be stored. ${message}`;
  });
  return log;
}

export async function auditReport(
  filter: AuditFilter,
  { devices }: DeviceList,
): Promise<AuditReport> {
  await auditLog().settled();
  const [isIntact, verdict] = await auditLog().verify(devices.map(({ id, name }) => [id, name]));
  return {
    entries: await auditLog().entries(filter),
    isIntact,
    verdict: [...verdict, ...(fault ? [fault] : [])],
  };
}

export function exportAudit(format: AuditFormat, filter: AuditFilter): Promise<string> {
  return auditLog().export(format, filter);
}
