// Finds from the data which columns hold the velocity of which axes. Medians and capped errors keep teleports and
// outliers from deciding the result.
import { quantile } from '../../../netcode/quantile.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import { sum } from '../../statistics.js';
import {
  direction,
  isVelocityName,
  meanLogged,
  meanMotion,
  snapToStandardScale,
  SPAN_STEPS,
  unscaledVelocity,
  type VelocitySource,
} from '../classic/logged-velocity.js';
import type { RowFormat } from '../history/row-format.js';

type Candidate = Pick<VelocitySource, 'column' | 'heading'>;

/** A source may leave at most this share of an axis's motion unexplained. */
const MAX_UNEXPLAINED = 0.4;
/**
 * A speed with a heading beats a plain column only if it leaves less than this share of what the column leaves
 * unexplained.
 */
const HEADING_HANDICAP = 0.5;
/**
 * A speed must leave less than this share of what its heading alone leaves unexplained. Otherwise any steady column,
 * such as health, would pass for a speed.
 */
const SPEED_GAIN = 0.8;
const SPEED_NAME = /speed|vel/i;
const MIN_MOVING_SPANS = 10;
/** This bounds the time that a recording with very many columns takes. */
const MAX_HEADING_CANDIDATES = 1000;

function listCandidates({ columns }: RowFormat): Candidate[] {
  const namesOfKind = (columnKind: string): string[] =>
    columns.filter(({ kind }) => kind === columnKind).map(({ name }) => name);
  const withHeading = namesOfKind('angle').flatMap((angle) =>
    namesOfKind('number').flatMap((column) =>
      (['sin', 'cos'] as const).map((projection) => ({ column, heading: { column: angle, projection } })),
    ),
  );
  return [
    ...namesOfKind('number').map((column) => ({ column })),
    ...withHeading.slice(0, MAX_HEADING_CANDIDATES),
  ];
}

/**
 * Fits the scale from logged values to the motion over the same spans, and gives the share of the motion left
 * unexplained.
 */
function fit(
  format: RowFormat,
  allMoved: number[],
  allLogged: number[],
  { isNamedVelocity }: { isNamedVelocity: boolean },
): { scale: number; unexplained: number } | undefined {
  const spans = allMoved
    .map((moved, at) => ({ moved, logged: allLogged[at]! }))
    .filter(({ moved, logged }) => Number.isFinite(moved) && Number.isFinite(logged));
  const speeds = spans.map(({ moved }) => Math.abs(moved)).filter((speed) => speed > 0);
  if (speeds.length < MIN_MOVING_SPANS) return undefined;
  const medianSpeed = quantile(speeds, 0.5)!;
  const ratios = spans.flatMap(({ moved, logged }) => (Math.abs(moved) >= medianSpeed ? moved / logged : []));
  const measured = quantile(ratios, 0.5)!;
  const scale = snapToStandardScale(format, measured) ?? measured;
  const cappedError = (predict: (logged: number) => number): number =>
    sum(spans.map(({ moved, logged }) => Math.min(Math.abs(moved - predict(logged)), medianSpeed)));
  // The fit must beat the median motion, since any constant column explains a constant motion. A column that is named
  // like a velocity need only beat standing still.
  const allMoves = spans.map(({ moved }) => moved);
  const baseline = isNamedVelocity ? 0 : quantile(allMoves, 0.5)!;
  return { scale, unexplained: cappedError((logged) => scale * logged) / cappedError(() => baseline) };
}

/** For each axis that has one, the source that best explains the motion at the newest rows of these scenes. */
export function findVelocity(format: RowFormat, scenes: Scenes): VelocitySource[] {
  const starts = scenes.players.map((_, scene) => scene * scenes.own.length);
  const overSpans = (valueAt: (at: number) => number): number[] =>
    starts.map((at) => meanLogged(scenes, valueAt, at, SPAN_STEPS));
  const candidates = listCandidates(format).map((candidate) => ({
    candidate,
    logged: overSpans(unscaledVelocity(format, scenes, candidate)),
  }));
  return format.axes.flatMap((column) => {
    const axis = format.columns[column]!.name;
    const moved = starts.map((at) => meanMotion(scenes, axis, at, SPAN_STEPS));
    const fitting = candidates.flatMap(({ candidate, logged }) => {
      const isNamedVelocity = !candidate.heading && isVelocityName(candidate.column, axis);
      const found = fit(format, moved, logged, { isNamedVelocity });
      if (!found || !(found.unexplained <= MAX_UNEXPLAINED)) return [];
      if (candidate.heading && !SPEED_NAME.test(candidate.column)) {
        const directions = overSpans(direction(format, scenes, candidate.heading));
        const alone = fit(format, moved, directions, { isNamedVelocity: false });
        if (found.unexplained >= SPEED_GAIN * (alone?.unexplained ?? Infinity)) return [];
      }
      const cost = found.unexplained / (candidate.heading ? HEADING_HANDICAP : 1);
      return { source: { axis, ...candidate, scale: found.scale }, cost };
    });
    return fitting.sort((a, b) => a.cost - b.cost)[0]?.source ?? [];
  });
}
