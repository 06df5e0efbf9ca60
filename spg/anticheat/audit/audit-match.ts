import { setImmediate } from 'node:timers/promises';
import type { Layout } from '../../game/layout.generated.js';
import type { RecordedMatch } from '../../recordings/recording.js';
import { TracedMatch } from '../../recordings/traces/traced-match.js';
import { MatchTracks } from '../../twin/history/match-tracks.js';
import type { Detector } from '../detector.js';
import type { Block } from '../evidence-filter.js';
import { FrameMonitor } from '../monitor/frame-monitor.js';
import { MatchMonitor } from '../monitor/match-monitor.js';
import type { SignalSums } from '../signals/signal.js';
import type { Staleness } from '../staleness/recent-matches.js';
import { AuditTotals, LIVE_MATCH } from './audit-totals.js';
import type { PlayerAudit } from './result.js';

export interface AuditMatchOptions {
  /** Adds each player's timeline, and an excerpt to each of their first flags. */
  details?: boolean;
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
  /** Replaces the detector's own measurement, as for a twin with swapped AIMs. */
  measure?: (blocks: Block[]) => Promise<SignalSums[]>;
  /** Says which signals are stale. By default the match decides that alone, as a live one does. */
  staleness?: Staleness;
}

const BLOCKS_PER_BATCH = 2048;

/** Audits one recorded match. `layout` is the recording's, whose columns may be in another order than the model's. */
export async function auditMatch(
  detector: Detector,
  layout: Layout,
  match: RecordedMatch,
  { details, signal: abortSignal, measure, staleness }: AuditMatchOptions = {},
): Promise<PlayerAudit[]> {
  const { tracks } = new MatchTracks(detector.filter.format, layout).addAll(match);
  const monitor = new MatchMonitor(layout.tickRate, detector, undefined, staleness);
  const totals = new AuditTotals(match.name, details ? detector : undefined);
  for (const { player, ticks, label } of match.players) {
    const entry = totals.entryOf(player, ticks[0]!);
    if (label) entry.label = label;
  }
  for (;;) {
    const blocks = monitor.dueBlocks(tracks, Infinity, BLOCKS_PER_BATCH);
    if (blocks.length === 0) return totals.players(monitor);
    const sums = await (measure?.(blocks) ?? detector.measure(blocks));
    for (const assessment of monitor.addBlocks(blocks, sums, Infinity)) totals.add(assessment);
    await setImmediate();
    abortSignal?.throwIfAborted();
  }
}

/** Audits the trace of a match as the match's own Auditor would have. */
export async function auditTrace(
  path: string,
  detector: Detector,
  { details, signal: abortSignal, onWarning, measure, staleness }: AuditMatchOptions,
): Promise<PlayerAudit[]> {
  const frames = new FrameMonitor(detector.manifest.layout, detector, { staleness });
  const totals = new AuditTotals(LIVE_MATCH, details ? detector : undefined);
  const assessBlocks = async (blocks: Block[], tick: number): Promise<void> => {
    const sums = await (measure?.(blocks) ?? detector.measure(blocks));
    for (const assessment of frames.monitor.addBlocks(blocks, sums, tick)) totals.add(assessment);
  };
  for await (const event of new TracedMatch(path, onWarning).events()) {
    abortSignal?.throwIfAborted();
    if (!('inputs' in event)) {
      for (const assessment of frames.addViolations(event)) totals.add(assessment);
      continue;
    }
    if (totals.entries.size < event.inputs.ids.length)
      for (const player of event.inputs.ids) totals.entryOf(String(player), event.tick);
    await assessBlocks(frames.storeFrame(event), event.tick);
  }
  await assessBlocks(frames.remainingBlocks(), Infinity);
  return totals.players(frames.monitor);
}
