// Simulated cheats that change the up axis alone.
import { InputError } from '../../../aif/sdk/index.js';
import { quantile } from '../../../netcode/quantile.js';
import { columnSpecs } from '../../game/columns.js';
import type { PlayerRows } from '../../recordings/recording.js';
import { mean, sum } from '../../statistics.js';
import {
  type ApplyCheat,
  type CheatSettings,
  columnsOfKind,
  mapColumns,
  medianSpeed,
  namedColumn,
  RESPAWN_FACTOR,
  speedsOf,
} from './cheat.js';

interface UpAxis {
  column: number;
  /** This is -1 if the column falls as a player rises, as on a screen. */
  sign: number;
}

/** Accelerations are taken over steps of this length, so that the rounding of positions does not hide them. */
const STEP_SECONDS = 0.05;
/** On an axis with gravity, accelerations in one direction outnumber the others by at least this share of all. */
const MIN_IMBALANCE = 0.15;
/** A rise that is faster than this share of rises comes from a blow, which the game slows by more than gravity. */
const LAUNCH_QUANTILE = 0.93;

/** The accelerations along an axis while the player moves along it, in distance a tick squared. */
function accelerationsOf({ ticks, columns }: PlayerRows, column: number, tickRate: number): number[] {
  const values = columns[column]!;
  const spacing = (ticks.at(-1)! - ticks[0]!) / (ticks.length - 1);
  const stride = Math.max(1, Math.round((STEP_SECONDS * tickRate) / spacing));
  const velocityTo = (row: number): number =>
    (values[row]! - values[row - stride]!) / (ticks[row]! - ticks[row - stride]!);
  const accelerations = [];
  for (let row = stride; row + stride < ticks.length; row += stride) {
    const [before, after] = [velocityTo(row), velocityTo(row + stride)];
    const acceleration = (2 * (after - before)) / (ticks[row + stride]! - ticks[row - stride]!);
    if (before && after && acceleration) accelerations.push(acceleration);
  }
  return accelerations;
}

/** Of three axes, players travel least along the one that is up. Of two, it is the one that shows gravity. */
function findUpAxis(settings: CheatSettings): UpAxis {
  const { name, layout, sample } = settings;
  const players = sample.flatMap((match) => match.players);
  const named = namedColumn(settings, 'position');
  const axes = (named === undefined ? columnsOfKind(layout, 'position') : [named]).map((column) => ({
    column,
    travel: sum(players.map((rows) => speedsOf(rows, [column]).reduce((all, step) => all + (step || 0), 0))),
    imbalance: mean(players.flatMap((rows) => accelerationsOf(rows, column, layout.tickRate)).map(Math.sign)),
  }));
  const [up] =
    named !== undefined || axes.length >= 3
      ? axes.sort((a, b) => a.travel - b.travel)
      : axes
          .filter(({ imbalance }) => Math.abs(imbalance) >= MIN_IMBALANCE)
          .sort((a, b) => Math.abs(b.imbalance) - Math.abs(a.imbalance));
  if (!up || up.travel === 0)
    throw new InputError(
      `${name} needs an axis along which players jump or fall, and the recording shows none. Name it with --column, or choose another cheat.`,
    );
  return { column: up.column, sign: up.imbalance >= MIN_IMBALANCE ? -1 : 1 };
}

/** The height at which a player spends most rows. */
function groundLevel(heights: Float64Array): number {
  const counts = new Map<number, number>();
  for (const value of heights.filter(Number.isFinite)) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].reduce((most, each) => (each[1] > most[1] ? each : most), [0, 0])[0];
}

/** Stretches every height above the ground. */
export function height(settings: CheatSettings): ApplyCheat {
  const { column } = findUpAxis(settings);
  return (rows) =>
    mapColumns(rows, [column], (values) => {
      const ground = groundLevel(values);
      return values.map((value) => ground + settings.strength * (value - ground));
    });
}

/** The heights of a body that the recorded one carries upwards, and that falls back onto it with `pull`. */
function flyAbove(
  ticks: Float64Array,
  recorded: Float64Array,
  pull: number,
  isRespawn: boolean[],
): Float64Array {
  const heights = recorded.slice();
  const rises = recorded.map((value, row) => (value - recorded[row - 1]!) / (ticks[row]! - ticks[row - 1]!));
  const fastestLaunch =
    quantile(
      rises.filter((rise) => rise > 0),
      LAUNCH_QUANTILE,
    ) ?? 0;
  let velocity = 0;
  for (let row = 1; row < ticks.length; row++) {
    const step = ticks[row]! - ticks[row - 1]!;
    velocity -= pull * step;
    const flown = heights[row - 1]! + velocity * step;
    if (flown > recorded[row]! && !isRespawn[row]) heights[row] = flown;
    else {
      // A rise that lasts one row is a stair, which launches nobody.
      const isStair = rises[row]! > 0 && !(rises[row + 1]! > 0);
      velocity = isRespawn[row] || isStair ? 0 : Math.min(fastestLaunch, rises[row]!) || 0;
    }
  }
  return heights;
}

/**
 * Weakens gravity. A flight starts as it was recorded, and then goes higher and lasts longer. Movement over the ground
 * stays as it was, and the categories that physics owns, such as being airborne, hold until the later landing.
 */
export function gravity(settings: CheatSettings): ApplyCheat {
  const { layout, strength, sample, name } = settings;
  const { column, sign } = findUpAxis(settings);
  const axes = columnsOfKind(layout, 'position');
  const held = columnSpecs(layout).flatMap(({ kind, owner, at }) =>
    kind === 'category' && owner === 'pe-ai' ? at : [],
  );
  const pullOn = (players: PlayerRows[]): number | undefined => {
    const downward = players.flatMap((rows) =>
      accelerationsOf(rows, column, layout.tickRate).map((each) => -sign * each),
    );
    return quantile(
      downward.filter((each) => each > 0),
      0.5,
    );
  };
  const usualPull = pullOn(sample.flatMap(({ players }) => players));
  if (usualPull === undefined)
    throw new InputError(
      `${name} needs players who fall, and the recording shows none. Choose another cheat.`,
    );
  return (rows) => {
    const speeds = speedsOf(rows, axes);
    const respawnSpeed = RESPAWN_FACTOR * medianSpeed(speeds);
    const isRespawn = Array.from(speeds, (speed) => !(speed <= respawnSpeed));
    const recorded = rows.columns[column]!.map((value) => sign * value);
    const heights = flyAbove(rows.ticks, recorded, strength * (pullOn([rows]) ?? usualPull), isRespawn);
    const flown = mapColumns(rows, [column], () => heights.map((value) => sign * value));
    return mapColumns(flown, held, (values) => {
      let inFlight = values[0]!;
      return values.map((value, row) => {
        const hasLandedEarly = heights[row]! > recorded[row]! && recorded[row] === recorded[row + 1];
        if (!hasLandedEarly) inFlight = value;
        return inFlight;
      });
    });
  };
}
