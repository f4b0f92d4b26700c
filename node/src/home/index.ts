import { AuditLog } from "../../../web/sdk/src/audit.ts";
import { Devices } from "../../../web/sdk/src/devices/index.ts";
import { auditStorage } from "./audit.ts";
import { findHome, homeFolder, noHome } from "./folder.ts";
import { HomeStorage } from "./storage.ts";

export { homeFolder } from "./folder.ts";
export { withLock } from "./lock.ts";

interface Warner {
  warn(message: string): void;
}

const logs = new Map<string | undefined, AuditLog>();

const refuse = () => Promise.reject(noHome());
const NO_STORAGE = { update: refuse, read: refuse };

/** The audit log of `--home`, which all of this process's connections share. */
export function openAudit(options: { home?: string | undefined }, reporter: Warner): AuditLog {
  const home = findHome(options);
  const warn = ({ message }: Error) => reporter.warn(`No audit log is being kept. ${message}`);
  const log = logs.get(home) ?? new AuditLog(home ? auditStorage(home) : NO_STORAGE, warn);
  logs.set(home, log);
  return log;
}

/**
 * The paired devices of `--home`. Nothing is read or made until it is needed. Given a `reporter`,
 * changes go to the audit log.
 */
export function openDevices(options: { home?: string | undefined }, reporter?: Warner): Devices {
  return new Devices(
    new HomeStorage(homeFolder(options)),
    reporter && (() => openAudit(options, reporter)),
  );
}
