import { parseFaults } from '../../../spg/sync/lockstep/workflow/faults.js';
import { InMemoryMatch, matchOf } from './in-memory-match.js';

export const TOPOLOGIES = ['hostless', 'client-host', 'server-host', 'mixed'];
export const HOSTED = TOPOLOGIES.slice(1);

/** `faults` is written as the workflow's parameter is. */
export function inMemoryMatch({ faults = '', ...settings } = {}) {
  return new InMemoryMatch({ ...settings, faults: parseFaults(faults, matchOf(settings)) });
}

export function expectOneHash({ failure, peerHashes, stateHash }) {
  expect(failure).toBeUndefined();
  expect(stateHash).toMatch(/^[0-9a-f]{16}$/);
  expect(peerHashes).toEqual(peerHashes.map(() => stateHash));
}

/** Plays to the end, at which all peers must agree. */
export function finishInSync(sim) {
  const summary = sim.finish();
  expectOneHash(summary);
  expect(summary.ticks).toBe(sim.match.settings.ticks);
  return summary;
}
