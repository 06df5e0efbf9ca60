import type { Rows } from '../../../game/messages/wire.generated.js';
import { createGsMigration, type StoredGS } from '../../../recordings/traces/migrate-gs.js';
import { valuesOf } from '../counterfactuals.js';
import type { OpenGap } from '../gaps.js';
import type { ScorerSnapshot, TickMessages } from '../scorer.js';

/** The first release stored each counterfactual as a table of one row, and all the frames of every gap. */
interface OpenGapV1 extends Pick<OpenGap, 'ticks' | 'sums'> {
  paths?: Record<'truth' | 'twin' | 'repeatLast', Rows> & Record<'start' | 'reckoned' | 'velocity', number[]>;
}

export interface ScorerSnapshotV1 extends Omit<ScorerSnapshot, 'tally' | 'gaps'> {
  tally: Omit<ScorerSnapshot['tally'], 'neededTicks' | 'pending'> & {
    pending: Map<number, Omit<TickMessages, 'state'> & { state?: StoredGS }>;
  };
  gaps: { open: Map<number, OpenGapV1>; closed: ScorerSnapshot['gaps']['closed'] };
}

function migrateGap(id: number, { ticks, sums, paths }: OpenGapV1, nextTick: number): OpenGap {
  return {
    ticks,
    sums,
    settled: { tick: nextTick - ticks - 2 },
    paths: paths && {
      ...paths,
      truth: valuesOf(paths.truth, id),
      twin: valuesOf(paths.twin, id),
      repeatLast: valuesOf(paths.repeatLast, id),
    },
  };
}

/** A GS that waits to be scored may revise any stored frame. */
function migratePending({ tally, frames }: ScorerSnapshotV1): Map<number, TickMessages> {
  const migrateGs = createGsMigration();
  for (const frame of frames.values()) migrateGs({ frame, revised: [], confirmedTick: -Infinity });
  const pending = [...tally.pending].sort(([a], [b]) => a - b);
  // The first release's GSp has another form, so the ticks that wait add nothing to `oneTickError`.
  return new Map(
    pending.map(([tick, { state, report, truth }]) => [
      tick,
      { state: state && migrateGs(state), report, truth },
    ]),
  );
}

function isCurrent(saved: ScorerSnapshot | ScorerSnapshotV1): saved is ScorerSnapshot {
  return 'neededTicks' in saved.tally;
}

export function migrateScorerSnapshot(saved: ScorerSnapshot | ScorerSnapshotV1): ScorerSnapshot {
  if (isCurrent(saved)) return saved;
  const { tally, gaps } = saved;
  const open = new Map([...gaps.open].map(([id, gap]) => [id, migrateGap(id, gap, tally.ticks)]));
  // Of the ticks that needed the twin so far, only the missed ones are known.
  return {
    ...saved,
    tally: { ...tally, neededTicks: tally.missedTicks, pending: migratePending(saved) },
    gaps: { ...gaps, open },
  };
}
