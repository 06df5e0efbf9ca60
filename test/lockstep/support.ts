import { parseFaults } from '../../spg/sync/lockstep/faults.js';
import { matchOf, Table } from './table.js';

export const TOPOLOGIES = ['hostless', 'client-host', 'server-host', 'mixed'];
export const HOSTED = TOPOLOGIES.slice(1);

/** `faults` is written as the workflow's parameter is. */
export function tableOf({ faults = '', ...settings } = {}) {
  return new Table({ ...settings, faults: parseFaults(faults, matchOf(settings)) });
}

export function expectOneHash({ failure, peerHashes, stateHash }) {
  expect(failure).toBeUndefined();
  expect(stateHash).toMatch(/^[0-9a-f]{16}$/);
  expect(peerHashes).toEqual(peerHashes.map(() => stateHash));
}

/** Plays to the end, at which all peers must agree. */
export function agreed(table) {
  const summary = table.finish();
  expectOneHash(summary);
  expect(summary.ticks).toBe(table.match.terms.ticks);
  return summary;
}
