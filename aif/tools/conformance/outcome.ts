/** The conformance checks, in the order in which they run. */
export const CHECK_NAMES = [
  'metadata',
  'handshake',
  'types',
  'stop',
  'pause',
  'snapshot',
  'bad message',
] as const;
export type CheckName = (typeof CHECK_NAMES)[number];

export interface CheckOutcome {
  name: CheckName;
  /** A check is `skipped` if it does not apply, or needs a check that failed. */
  status: 'passed' | 'failed' | 'skipped';
  /** What was seen, or the cause of the failure. */
  detail: string;
  remedy?: string;
}
