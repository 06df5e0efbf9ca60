// Finds from behaviour which columns are the velocities of which axes. Medians and capped misses keep teleports and
// wild cells from deciding it.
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
const MOST_UNEXPLAINED = 0.4;
/** A speed and a heading are taken over a plain column only if they leave under this share of what that does. */
const HEADING_HANDICAP = 0.5;
/** A speed must leave under this share of what its heading alone does. Any steady column, such as health, ties with that. */
const SPEED_GAIN = 0.8;
const SPEED_NAME = /speed|vel/i;
const FEWEST_MOVING_SPANS = 10;
/** It bounds the time that a very wide recording takes. */
const MOST_WITH_HEADING = 1000;

function candidatesOf({ columns }: RowFormat): Candidate[] {
  const named = (wanted: string): string[] =>
    columns.filter(({ kind }) => kind === wanted).map(({ name }) => name);
  const withHeading = named('angle').flatMap((angle) =>
    named('number').flatMap((column) =>
      (['sin', 'cos'] as const).map((projection) => ({ column, heading: { column: angle, projection } })),
    ),
  );
  return [...named('number').map((column) => ({ column })), ...withHeading.slice(0, MOST_WITH_HEADING)];
}

/** The scale from logged values to the motion over the same spans, and the share of it that is then unexplained. */
function fit(
  format: RowFormat,
  allMoved: number[],
  allLogged: number[],
  isNamed: boolean,
): { scale: number; unexplained: number } | undefined {
  const spans = allMoved
    .map((moved, at) => ({ moved, logged: allLogged[at]! }))
    .filter(({ moved, logged }) => Number.isFinite(moved) && Number.isFinite(logged));
  const speeds = spans.map(({ moved }) => Math.abs(moved)).filter((speed) => speed > 0);
  if (speeds.length < FEWEST_MOVING_SPANS) return undefined;
  const usualSpeed = quantile(speeds, 0.5)!;
  const ratios = spans.flatMap(({ moved, logged }) => (Math.abs(moved) >= usualSpeed ? moved / logged : []));
  const measured = quantile(ratios, 0.5)!;
  const scale = snapToStandardScale(format, measured) ?? measured;
  const missed = (guess: (logged: number) => number): number =>
    sum(spans.map(({ moved, logged }) => Math.min(Math.abs(moved - guess(logged)), usualSpeed)));
  // Any constant column explains a constant motion, so only its name can make it the velocity.
  const constant = isNamed
    ? 0
    : quantile(
        spans.map(({ moved }) => moved),
        0.5,
      )!;
  return { scale, unexplained: missed((logged) => scale * logged) / missed(() => constant) };
}

/** For each axis that has one, the source that best explains the motion at the newest rows of these scenes. */
export function findVelocity(format: RowFormat, scenes: Scenes): VelocitySource[] {
  const starts = scenes.players.map((_, scene) => scene * scenes.own.length);
  const overSpans = (valueAt: (at: number) => number): number[] =>
    starts.map((at) => meanLogged(scenes, valueAt, at, SPAN_STEPS));
  const candidates = candidatesOf(format).map((candidate) => ({
    candidate,
    logged: overSpans(unscaledVelocity(format, scenes, candidate)),
  }));
  return format.axes.flatMap((column) => {
    const axis = format.columns[column]!.name;
    const moved = starts.map((at) => meanMotion(scenes, axis, at, SPAN_STEPS));
    const fitting = candidates.flatMap(({ candidate, logged }) => {
      const found = fit(format, moved, logged, !candidate.heading && isVelocityName(candidate.column, axis));
      if (!found || !(found.unexplained <= MOST_UNEXPLAINED)) return [];
      if (candidate.heading && !SPEED_NAME.test(candidate.column)) {
        const alone = fit(format, moved, overSpans(direction(format, scenes, candidate.heading)), false);
        if (found.unexplained >= SPEED_GAIN * (alone?.unexplained ?? Infinity)) return [];
      }
      const cost = found.unexplained / (candidate.heading ? HEADING_HANDICAP : 1);
      return { source: { axis, ...candidate, scale: found.scale }, cost };
    });
    return fitting.sort((a, b) => a.cost - b.cost)[0]?.source ?? [];
  });
}
