import { setImmediate } from 'node:timers/promises';
import { columnSpecs } from '../forecast/columns.js';
import { MatchTracks } from '../forecast/match-tracks.js';
import type { Layout } from '../game/layout.generated.js';
import type { RecordedMatch } from '../recordings/match.js';
import { TracedMatch } from '../recordings/traced-match.js';
import type { Detector } from './detector.js';
import { FrameWatch } from './frame-watch.js';
import { Ledger, LIVE_MATCH } from './ledger.js';
import type { PlayerAudit } from './result.js';
import { type Review, Watch } from './watch.js';

export interface MatchOptions {
  /** Adds each player's timeline, and an excerpt to each of their first flags. */
  details?: boolean;
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
}

const BLOCKS_AT_ONCE = 2048;

/** `layout` is the recording's, which may order its columns otherwise than the model. */
export async function auditMatch(
  detector: Detector,
  layout: Layout,
  { name, players, categories }: RecordedMatch,
  { details, signal }: MatchOptions = {},
): Promise<PlayerAudit[]> {
  const { format } = detector.footing;
  const given = columnSpecs(layout).map((spec) => spec.name);
  const stored = <T>(items: T[]): T[] => format.columns.map((spec) => items[given.indexOf(spec.name)]!);
  const { tracks } = new MatchTracks(format).addAll({
    name,
    players: players.map((rows) => ({ ...rows, columns: stored(rows.columns) })),
    categories: stored(categories),
  });
  const watch = new Watch(layout.tickRate, detector);
  const ledger = new Ledger(name, details ? detector : undefined);
  for (const { player, ticks, label } of players)
    Object.assign(ledger.entryOf(player, ticks[0]!), label && { label });
  for (let reviews: Review[]; (reviews = watch.judge(tracks, Infinity, BLOCKS_AT_ONCE)).length > 0;) {
    for (const review of reviews) ledger.add(review);
    await setImmediate();
    signal?.throwIfAborted();
  }
  return ledger.players(watch);
}

/** Judges a trace as its Auditor would have. `open` gives the detector, once the trace has shown its game. */
export async function auditTrace(
  path: string,
  open: (layout: Layout) => Promise<Detector>,
  { details, signal, onWarning }: MatchOptions,
): Promise<{ layout: Layout; players: PlayerAudit[] }> {
  const match = new TracedMatch(path, onWarning);
  const begin = async (): Promise<[FrameWatch, Ledger]> => {
    const detector = await open(match.layout);
    return [new FrameWatch(match.layout, detector), new Ledger(LIVE_MATCH, details ? detector : undefined)];
  };
  let judges: [FrameWatch, Ledger] | undefined;
  for await (const event of match.events()) {
    signal?.throwIfAborted();
    const [frames, ledger] = (judges ??= await begin());
    const isFrame = 'inputs' in event;
    if (isFrame && ledger.entries.size < event.inputs.ids.length)
      for (const player of event.inputs.ids) ledger.entryOf(String(player), event.tick);
    for (const review of isFrame ? frames.addFrame(event) : frames.addViolations(event)) ledger.add(review);
  }
  const [frames, ledger] = judges ?? (await begin());
  for (const review of frames.finish()) ledger.add(review);
  return { layout: match.layout, players: ledger.players(frames.watch) };
}
