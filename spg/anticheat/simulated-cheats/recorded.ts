// Simulated cheats on recorded play, as from games whose clients report their own state. Nothing is trained on them.
import { InputError } from '../../../aif/sdk/index.js';
import { quantile } from '../../../netcode/quantile.js';
import type { Random } from '../../../netcode/random.js';
import { type ColumnSpec, columnSpecs } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { PlayerRows } from '../../recordings/recording.js';
import { checkStrength, type StrengthSpec } from './strength.js';

interface Setting {
  strength: number;
  tickRate: number;
  /** The places of the columns that the cheat needs. */
  columns: number[];
  random: Random;
}

interface RecordedCheat extends StrengthSpec {
  needs?: ColumnSpec['kind'];
  apply: (rows: PlayerRows, setting: Setting) => PlayerRows;
}

const TELEPORT_EVERY_SECONDS = 10;
/** A step this many times the player's median one is a respawn, and nothing lies between its ends. */
const RESPAWN_FACTOR = 20;

function speedsOf({ ticks, columns }: PlayerRows, axes: number[]): Float64Array {
  return ticks.map(
    (tick, row) =>
      Math.hypot(...axes.map((at) => columns[at]![row]! - columns[at]![row - 1]!)) / (tick - ticks[row - 1]!),
  );
}

function usualSpeed(speeds: Float64Array): number {
  return (
    quantile(
      speeds.filter((speed) => speed > 0),
      0.5,
    ) ?? 0
  );
}

function changed(
  rows: PlayerRows,
  places: number[],
  change: (values: Float64Array, nth: number) => Float64Array,
): PlayerRows {
  return {
    ...rows,
    columns: rows.columns.map((values, at) =>
      places.includes(at) ? change(values, places.indexOf(at)) : values,
    ),
  };
}

function scale(rows: PlayerRows, { strength, columns }: Setting): PlayerRows {
  return changed(rows, columns, (values) => {
    const start = values.find(Number.isFinite) ?? 0;
    return values.map((value) => start + strength * (value - start));
  });
}

/** Every second one leads back, so that the player stays on the map. */
function teleport(rows: PlayerRows, { strength, tickRate, columns, random }: Setting): PlayerRows {
  const { ticks } = rows;
  const distance = strength * tickRate * usualSpeed(speedsOf(rows, columns));
  const offsets = new Map<number, number[]>();
  const offsetAt = (row: number): number[] | undefined => {
    const count = Math.floor((ticks[row]! - ticks[0]!) / (TELEPORT_EVERY_SECONDS * tickRate));
    if (count % 2 === 1 && !offsets.has(count)) {
      const direction = columns.map(() => random() - 0.5);
      offsets.set(
        count,
        direction.map((part) => (distance * part) / Math.hypot(...direction)),
      );
    }
    return offsets.get(count);
  };
  return changed(rows, columns, (values, axis) =>
    values.map((value, row) => value + (offsetAt(row)?.[axis] ?? 0)),
  );
}

function turbo(rows: PlayerRows, { strength, tickRate, columns }: Setting): PlayerRows {
  const { ticks } = rows;
  let changes = 0;
  return changed(rows, columns.slice(0, 1), (values) =>
    values.map((value, row) => {
      changes += Math.min(1, (strength * (ticks[row]! - ticks[row - 1]!)) / tickRate) || 0;
      return Number.isNaN(value) ? value : Math.floor(changes + 1e-9) % 2;
    }),
  );
}

/** Positions are interpolated, which hides it better than leaving rows out does. All else is held. */
function clock(rows: PlayerRows, { strength, columns: axes }: Setting): PlayerRows {
  const { ticks: source } = rows;
  const timeOf = (tick: number): number => source[0]! + strength * (tick - source[0]!);
  const ticks = source.filter((tick) => timeOf(tick) <= source.at(-1)!);
  const speeds = speedsOf(rows, axes);
  const respawn = RESPAWN_FACTOR * usualSpeed(speeds);
  let before = 0;
  const places = Array.from(ticks, (tick) => {
    while (source[before + 1]! <= timeOf(tick)) before++;
    const share = (timeOf(tick) - source[before]!) / (source[before + 1]! - source[before]!);
    return { row: before, share: speeds[before + 1]! <= respawn ? share : 0 };
  });
  const columns = rows.columns.map((values, at) =>
    Float64Array.from(places, ({ row, share }) =>
      share > 0 && axes.includes(at)
        ? values[row]! + share * (values[row + 1]! - values[row]!)
        : values[row]!,
    ),
  );
  const corrected = rows.corrected && Uint8Array.from(places, ({ row }) => rows.corrected![row]!);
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

/** Gives what makes a player's rows those of a cheat, with its name as their label. Throws if it does not fit. */
export function recordedCheat(
  layout: Layout,
  name: RecordedCheatName,
  given: number | undefined,
  random: Random,
): (rows: PlayerRows) => PlayerRows {
  const cheat: RecordedCheat = RECORDED_CHEATS[name];
  const { needs, apply } = cheat;
  const strength = checkStrength(name, cheat, given);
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
