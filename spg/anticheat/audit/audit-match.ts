import { setImmediate } from 'node:timers/promises';
import type { Layout } from '../../game/layout.generated.js';
import type { Frame } from '../../game/messages/wire.generated.js';
import type { RecordedMatch } from '../../recordings/recording.js';
import { TracedMatch } from '../../recordings/traces/traced-match.js';
import { MatchTracks } from '../../twin/history/match-tracks.js';
import type { Detector } from '../detector.js';
import type { Block } from '../evidence-filter.js';
import { FrameMonitor } from '../monitor/frame-monitor.js';
import { MatchMonitor } from '../monitor/match-monitor.js';
import type { SignalSums } from '../signals/signal.js';
import { AuditTotals, LIVE_MATCH } from './audit-totals.js';
import type { PlayerAudit } from './result.js';

export interface AuditMatchOptions {
  /** Adds each player's timeline, and an excerpt to each of their first flags. */
  details?: boolean;
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
  /** Takes the place of the detector's own reading, as with a twin that runs elsewhere. */
  read?: (blocks: Block[]) => Promise<SignalSums[]>;
}

const BLOCKS_AT_ONCE = 2048;

/** `layout` is the recording's, which may order its columns otherwise than the model. */
export async function auditMatch(
  detector: Detector,
  layout: Layout,
  match: RecordedMatch,
  { details, signal, read }: AuditMatchOptions = {},
): Promise<PlayerAudit[]> {
  const { name, players } = match;
  const { tracks } = new MatchTracks(detector.filter.format, layout).addAll(match);
  const watch = new MatchMonitor(layout.tickRate, detector);
  const totals = new AuditTotals(name, details ? detector : undefined);
  for (const { player, ticks, label } of players)
    Object.assign(totals.entryOf(player, ticks[0]!), label && { label });
  for (let blocks: Block[]; (blocks = watch.dueBlocks(tracks, Infinity, BLOCKS_AT_ONCE)).length > 0;) {
    for (const assessment of watch.addBlocks(
      blocks,
      await (read?.(blocks) ?? detector.measure(blocks)),
      Infinity,
    ))
      totals.add(assessment);
    await setImmediate();
    signal?.throwIfAborted();
  }
  return totals.players(watch);
}

/** Judges a trace as its Auditor would have. */
export async function auditTrace(
  path: string,
  detector: Detector,
  { details, signal, onWarning, read }: AuditMatchOptions,
): Promise<PlayerAudit[]> {
  const frames = new FrameMonitor(detector.manifest.layout, detector);
  const totals = new AuditTotals(LIVE_MATCH, details ? detector : undefined);
  const judge = async (frame?: Frame): Promise<void> => {
    const blocks = frames.dueAfter(frame);
    const readings = await (read?.(blocks) ?? detector.measure(blocks));
    for (const assessment of frames.watch.addBlocks(blocks, readings, frame?.tick ?? Infinity))
      totals.add(assessment);
  };
  for await (const event of new TracedMatch(path, onWarning).events()) {
    signal?.throwIfAborted();
    if (!('inputs' in event)) {
      for (const assessment of frames.addViolations(event)) totals.add(assessment);
      continue;
    }
    if (totals.entries.size < event.inputs.ids.length)
      for (const player of event.inputs.ids) totals.entryOf(String(player), event.tick);
    await judge(event);
  }
  await judge();
  return totals.players(frames.watch);
}
