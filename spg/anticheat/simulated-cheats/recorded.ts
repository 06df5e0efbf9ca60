// Simulated cheats on recorded play, like those of games whose clients report their own state. They test the detector,
// which is never trained on them.
import { InputError } from '../../../aif/sdk/index.js';
import { quantile } from '../../../netcode/quantile.js';
import type { Random } from '../../../netcode/random.js';
import { type ColumnSpec, columnSpecs } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { PlayerRows } from '../../recordings/recording.js';
import { checkStrength, type StrengthSpec } from './strength.js';

interface CheatSettings {
  strength: number;
  tickRate: number;
  /** The indexes of the columns that the cheat changes. */
  columns: number[];
  random: Random;
}

interface RecordedCheat extends StrengthSpec {
  needs?: ColumnSpec['kind'];
  apply: (rows: PlayerRows, setting: CheatSettings) => PlayerRows;
}

const TELEPORT_EVERY_SECONDS = 10;
/** A step that is this many times the player's median step is a respawn, which must not be interpolated. */
const RESPAWN_FACTOR = 20;

function speedsOf({ ticks, columns }: PlayerRows, axes: number[]): Float64Array {
  return ticks.map(
    (tick, row) =>
      Math.hypot(...axes.map((at) => columns[at]![row]! - columns[at]![row - 1]!)) / (tick - ticks[row - 1]!),
  );
}

function medianSpeed(speeds: Float64Array): number {
  const moving = speeds.filter((speed) => speed > 0);
  return quantile(moving, 0.5) ?? 0;
}

/** Replaces the columns at `indexes`. `change` also gets the column's place in that list. */
function mapColumns(
  rows: PlayerRows,
  indexes: number[],
  change: (values: Float64Array, nth: number) => Float64Array,
): PlayerRows {
  const columns = rows.columns.map((values, at) =>
    indexes.includes(at) ? change(values, indexes.indexOf(at)) : values,
  );
  return { ...rows, columns };
}

/** Lengthens every move, as a speed hack does. */
function scale(rows: PlayerRows, { strength, columns }: CheatSettings): PlayerRows {
  return mapColumns(rows, columns, (values) => {
    const start = values.find(Number.isFinite) ?? 0;
    return values.map((value) => start + strength * (value - start));
  });
}

/** Jumps in a random direction. Every second jump leads back, so that the player stays on the map. */
function teleport(rows: PlayerRows, { strength, tickRate, columns, random }: CheatSettings): PlayerRows {
  const { ticks } = rows;
  const distance = strength * tickRate * medianSpeed(speedsOf(rows, columns));
  const offsets = new Map<number, number[]>();
  const offsetAt = (row: number): number[] | undefined => {
    const period = Math.floor((ticks[row]! - ticks[0]!) / (TELEPORT_EVERY_SECONDS * tickRate));
    if (period % 2 === 1 && !offsets.has(period)) {
      const direction = columns.map(() => random() - 0.5);
      const offset = direction.map((part) => (distance * part) / Math.hypot(...direction));
      offsets.set(period, offset);
    }
    return offsets.get(period);
  };
  return mapColumns(rows, columns, (values, axis) =>
    values.map((value, row) => value + (offsetAt(row)?.[axis] ?? 0)),
  );
}

/** Toggles the first button at a steady rate, and at most once a row. */
function turbo(rows: PlayerRows, { strength, tickRate, columns }: CheatSettings): PlayerRows {
  const { ticks } = rows;
  let changes = 0;
  return mapColumns(rows, columns.slice(0, 1), (values) =>
    values.map((value, row) => {
      changes += Math.min(1, (strength * (ticks[row]! - ticks[row - 1]!)) / tickRate) || 0;
      return Number.isNaN(value) ? value : Math.floor(changes + 1e-9) % 2;
    }),
  );
}

/**
 * Speeds the player's clock up. Positions are interpolated, which hides the cheat better than leaving rows out would.
 * Every other column holds its last value.
 */
function clock(rows: PlayerRows, { strength, columns: axes }: CheatSettings): PlayerRows {
  const { ticks: sourceTicks } = rows;
  const sourceTimeOf = (tick: number): number => sourceTicks[0]! + strength * (tick - sourceTicks[0]!);
  const ticks = sourceTicks.filter((tick) => sourceTimeOf(tick) <= sourceTicks.at(-1)!);
  const speeds = speedsOf(rows, axes);
  const respawnSpeed = RESPAWN_FACTOR * medianSpeed(speeds);
  // Each new tick falls a `fraction` of the way from one source row to the next.
  let before = 0;
  const points = Array.from(ticks, (tick) => {
    const time = sourceTimeOf(tick);
    while (sourceTicks[before + 1]! <= time) before++;
    const fraction = (time - sourceTicks[before]!) / (sourceTicks[before + 1]! - sourceTicks[before]!);
    return { row: before, fraction: speeds[before + 1]! <= respawnSpeed ? fraction : 0 };
  });
  const columns = rows.columns.map((values, at) =>
    Float64Array.from(points, ({ row, fraction }) =>
      fraction > 0 && axes.includes(at)
        ? values[row]! + fraction * (values[row + 1]! - values[row]!)
        : values[row]!,
    ),
  );
  const corrected = rows.corrected && Uint8Array.from(points, ({ row }) => rows.corrected![row]!);
  return { ...rows, ticks, columns, corrected };
}

export const RECORDED_CHEATS = {
  scale: {
    unit: 'times as far',
    byDefault: 1.25,
    range: [0.01, 100],
    needs: 'position',
    apply: scale,
  },
  teleport: {
    unit: "seconds of the player's usual movement",
    byDefault: 0.5,
    range: [0.001, 100],
    needs: 'position',
    apply: teleport,
  },
  turbo: {
    unit: 'changes of the first button a second',
    byDefault: 60,
    range: [0.1, 10_000],
    needs: 'digital',
    apply: turbo,
  },
  clock: { unit: 'times as fast', byDefault: 1.25, range: [1, 100], apply: clock },
} satisfies Record<string, RecordedCheat>;

export type RecordedCheatName = keyof typeof RECORDED_CHEATS;

/** Returns a function that applies a cheat to a player's rows and labels them. Throws if the cheat does not fit the game. */
export function recordedCheat(
  layout: Layout,
  name: RecordedCheatName,
  requestedStrength: number | undefined,
  random: Random,
): (rows: PlayerRows) => PlayerRows {
  const cheat: RecordedCheat = RECORDED_CHEATS[name];
  const { needs, apply } = cheat;
  const strength = checkStrength(name, cheat, requestedStrength);
  const columns = columnSpecs(layout)
    .filter(({ kind }) => kind === (needs ?? 'position'))
    .map(({ at }) => at);
  if (needs && columns.length === 0)
    throw new InputError(
      `${name} needs a ${needs} column, and the recording declares none. Choose another cheat.`,
    );
  return (rows) => ({
    ...apply(rows, { strength, tickRate: layout.tickRate, columns, random }),
    label: name,
  });
}
