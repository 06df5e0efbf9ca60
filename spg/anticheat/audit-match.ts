import { setImmediate } from 'node:timers/promises';
import type { Layout } from '../game/layout.generated.js';
import type { Frame } from '../game/messages/wire.generated.js';
import type { RecordedMatch } from '../recordings/match.js';
import { TracedMatch } from '../recordings/traced-match.js';
import { MatchTracks } from '../twin/history/match-tracks.js';
import { AuditTotals, LIVE_MATCH } from './audit-totals.js';
import type { Detector } from './detector.js';
import type { Block } from './footing.js';
import { FrameMonitor } from './frame-monitor.js';
import { MatchMonitor } from './match-monitor.js';
import type { PlayerAudit } from './result.js';
import type { Reading } from './signals/signal.js';

export interface MatchOptions {
  /** Adds each player's timeline, and an excerpt to each of their first flags. */
  details?: boolean;
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
  /** Takes the place of the detector's own reading, as with a twin that runs elsewhere. */
  read?: (blocks: Block[]) => Promise<Reading[]>;
}

const BLOCKS_AT_ONCE = 2048;

/** `layout` is the recording's, which may order its columns otherwise than the model. */
export async function auditMatch(
  detector: Detector,
  layout: Layout,
  match: RecordedMatch,
  { details, signal, read }: MatchOptions = {},
): Promise<PlayerAudit[]> {
  const { name, players } = match;
  const { tracks } = new MatchTracks(detector.footing.format, layout).addAll(match);
  const watch = new MatchMonitor(layout.tickRate, detector);
  const ledger = new AuditTotals(name, details ? detector : undefined);
  for (const { player, ticks, label } of players)
    Object.assign(ledger.entryOf(player, ticks[0]!), label && { label });
  for (let blocks: Block[]; (blocks = watch.due(tracks, Infinity, BLOCKS_AT_ONCE)).length > 0;) {
    for (const review of watch.weigh(blocks, await (read?.(blocks) ?? detector.read(blocks)), Infinity))
      ledger.add(review);
    await setImmediate();
    signal?.throwIfAborted();
  }
  return ledger.players(watch);
}

/** Judges a trace as its Auditor would have. */
export async function auditTrace(
  path: string,
  detector: Detector,
  { details, signal, onWarning, read }: MatchOptions,
): Promise<PlayerAudit[]> {
  const frames = new FrameMonitor(detector.manifest.layout, detector);
  const ledger = new AuditTotals(LIVE_MATCH, details ? detector : undefined);
  const judge = async (frame?: Frame): Promise<void> => {
    const blocks = frames.dueAfter(frame);
    const readings = await (read?.(blocks) ?? detector.read(blocks));
    for (const review of frames.watch.weigh(blocks, readings, frame?.tick ?? Infinity)) ledger.add(review);
  };
  for await (const event of new TracedMatch(path, onWarning).events()) {
    signal?.throwIfAborted();
    if (!('inputs' in event)) {
      for (const review of frames.addViolations(event)) ledger.add(review);
      continue;
    }
    if (ledger.entries.size < event.inputs.ids.length)
      for (const player of event.inputs.ids) ledger.entryOf(String(player), event.tick);
    await judge(event);
  }
  await judge();
  return ledger.players(frames.watch);
}
