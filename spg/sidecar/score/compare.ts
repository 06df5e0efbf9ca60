// Measures the twin's answer and dead reckoning's against the row that ended a silence.
import { distance, type PositionUpdate } from '../../../netcode/vectors.js';
import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import { ORDINARY_SHARE } from '../../twin/classic/teleports.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf } from '../../twin/history/track.js';
import { Prediction } from '../../twin/prediction.js';
import type { InlineTwin } from '../../twin/twin.js';
import { isFromNewPlayer } from '../handler/id-reuse.js';
import type { Silence } from './silences.js';
import type { ScoredGap } from './sums.js';

/** A running sum that had taken an absurd error would be too large to register any later one. */
const MAX_ERROR = 1e9;

function updateAt(format: RowFormat, { from }: Silence, row: number): PositionUpdate {
  const position = format.axes.map((axis) => cellOf(format, { ...from, row }, axis));
  return { time: from.track.ticks[row]!, position };
}

export function positionAfter(format: RowFormat, silence: Silence): number[] {
  return [...updateAt(format, silence, silence.toRow).position];
}

function gapTicksOf({ from: { track, row }, toRow }: Silence): number {
  return track.ticks[toRow]! - track.ticks[row]!;
}

/**
 * Whether the player died, respawned or jumped. Both methods would miss by the same large distance, which
 * would hide their difference. A move is compared with the player's own recent speed, so a game that has
 * become faster than its model knows is still scored.
 */
export function isTeleport(format: RowFormat, silence: Silence): boolean {
  const { from, toRow } = silence;
  const alive = format.columns.find(({ name }) => name === format.layout.alive);
  if (alive) {
    const [before, after] = [from.row, toRow].map((row) => cellOf(format, { ...from, row }, alive.at));
    const hasChanged = alive.kind === 'category' ? before !== after : (before === 0) !== (after === 0);
    if (hasChanged && !Number.isNaN(before)) return true;
  }
  const end = updateAt(format, silence, toRow);
  const speed = distance(updateAt(format, silence, from.row).position, end.position) / gapTicksOf(silence);
  return speed > ORDINARY_SHARE * (format.profile.teleportSpeed ?? 0) && isFromNewPlayer(format, from, end);
}

/** Asks for each player's position at the tick of the row that came, from the rows before the silence. */
export function scenesOf(classic: InlineTwin, id: string, silences: Silence[]): Scenes {
  const { axes, columns } = classic.format;
  const query = { id, gaps: silences.map(gapTicksOf), wanted: axes.map((axis) => columns[axis]!.name) };
  return classic.scenes(
    silences.map(({ from }) => from),
    query,
  );
}

/** One result for each scene and its true position. It is undefined if the scene has no known position. */
export function compare(
  classic: InlineTwin,
  scenes: Scenes,
  answer: GSp,
  truths: number[][],
): (ScoredGap | undefined)[] {
  const { format } = classic;
  const served = new Prediction(answer, format.columns);
  const reckoned = new Prediction(classic.predict(scenes), format.columns);
  return truths.map((truth, at) => {
    const twin = served.estimate(at);
    const baseline = reckoned.estimate(at);
    if (!twin || !baseline) return undefined;
    return {
      gapMs: (1000 * scenes.gaps[at]!) / format.layout.tickRate,
      twinError: Math.min(MAX_ERROR, distance(twin.position, truth)),
      classicError: Math.min(MAX_ERROR, distance(baseline.position, truth)),
      radius: twin.radius ?? NaN,
    };
  });
}
