// The anticheat's public functions. Each loads its code at the first call, so that an import does not load TensorFlow.js.
import type { AuditOptions } from './audit/audit-play.js';
import type { Audit } from './audit/result.js';

export type * from './audit/result.js';
export type { AuditOptions };

/** Judges every player of a recording or a trace. */
export async function auditPlay(options: AuditOptions): Promise<Audit> {
  return (await import('./audit/audit-play.js')).auditPlay(options);
}

/** Renders one HTML page that needs no network and no script. It has timelines and paths if the audit has `details`. */
export async function renderAuditReport(audit: Audit): Promise<string> {
  return (await import('./report/page.js')).renderAuditPage(audit);
}
