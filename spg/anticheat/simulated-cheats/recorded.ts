// Simulated cheats on recorded play, like those of games whose clients report their own state. They test the detector,
// which is never trained on them.
import { InputError } from '../../../aif/sdk/index.js';
import type { Random } from '../../../netcode/random.js';
import type { ColumnSpec } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { PlayerRows, RecordedMatch } from '../../recordings/recording.js';
import { smoothAimbot, snapAimbot } from './aimbots.js';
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
import { noDamage } from './no-damage.js';
import { checkStrength, type StrengthSpec } from './strength.js';
import { gravity, height } from './vertical.js';

interface RecordedCheat extends StrengthSpec {
  needs?: ColumnSpec['kind'];
  /** What `column` names, if the cheat takes it. */
  column?: string;
  /** Throws if the sample of play lacks what the cheat needs. */
  prepare: (settings: CheatSettings) => ApplyCheat;
}

const TELEPORT_EVERY_SECONDS = 10;

/** Lengthens every move, as a speed hack does. */
function scale(rows: PlayerRows, { strength, layout }: CheatSettings): PlayerRows {
  return mapColumns(rows, columnsOfKind(layout, 'position'), (values) => {
    const start = values.find(Number.isFinite) ?? 0;
    return values.map((value) => start + strength * (value - start));
  });
}

/** Jumps in a random direction. Every second jump leads back, so that the player stays on the map. */
function teleport(rows: PlayerRows, { strength, layout, random }: CheatSettings): PlayerRows {
  const { ticks } = rows;
  const { tickRate } = layout;
  const columns = columnsOfKind(layout, 'position');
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

/** Toggles a button, by default the first, at a steady rate, and at most once a row. */
function turbo(rows: PlayerRows, settings: CheatSettings): PlayerRows {
  const { ticks } = rows;
  const { strength, layout } = settings;
  const button = namedColumn(settings, 'digital') ?? columnsOfKind(layout, 'digital')[0]!;
  let changes = 0;
  return mapColumns(rows, [button], (values) =>
    values.map((value, row) => {
      changes += Math.min(1, (strength * (ticks[row]! - ticks[row - 1]!)) / layout.tickRate) || 0;
      return Number.isNaN(value) ? value : Math.floor(changes + 1e-9) % 2;
    }),
  );
}

/**
 * Speeds the player's clock up. Positions are interpolated, which hides the cheat better than leaving rows out would.
 * Every other column holds its last value.
 */
function clock(rows: PlayerRows, { strength, layout }: CheatSettings): PlayerRows {
  const axes = columnsOfKind(layout, 'position');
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
    prepare: (settings) => (rows) => scale(rows, settings),
  },
  teleport: {
    unit: "seconds of the player's usual movement",
    byDefault: 0.5,
    range: [0.001, 100],
    needs: 'position',
    prepare: (settings) => (rows) => teleport(rows, settings),
  },
  turbo: {
    unit: 'changes of the first button a second',
    byDefault: 60,
    range: [0.1, 10_000],
    needs: 'digital',
    column: 'the button',
    prepare: (settings) => (rows) => turbo(rows, settings),
  },
  clock: {
    unit: 'times as fast',
    byDefault: 1.25,
    range: [1, 100],
    prepare: (settings) => (rows) => clock(rows, settings),
  },
  height: {
    unit: 'times as high',
    byDefault: 1.1,
    range: [0.01, 100],
    needs: 'position',
    column: 'the up axis',
    prepare: height,
  },
  gravity: {
    unit: 'times the usual gravity',
    byDefault: 0.5,
    range: [0.01, 1],
    needs: 'position',
    column: 'the up axis',
    prepare: gravity,
  },
  'no-damage': {
    unit: 'of the damage is ignored',
    byDefault: 1,
    range: [0.01, 1],
    needs: 'number',
    column: 'health or damage',
    prepare: noDamage,
  },
  aimbot: {
    unit: 'of the shots are aimed',
    byDefault: 1,
    range: [0.01, 1],
    needs: 'angle',
    column: 'yaw',
    prepare: snapAimbot,
  },
  'smooth-aimbot': {
    unit: 'ticks of smoothing',
    byDefault: 6,
    range: [1, 1000],
    needs: 'angle',
    column: 'yaw',
    prepare: smoothAimbot,
  },
} satisfies Record<string, RecordedCheat>;

export type RecordedCheatName = keyof typeof RECORDED_CHEATS;

export interface RecordedCheatOptions {
  /** The column that the cheat changes. By default, it is found from the play. */
  column?: string;
  /** The play from which columns are found. By default, it is the first match that the cheat is applied to. */
  sample?: RecordedMatch[];
}

/**
 * Returns a function that applies a cheat to a player's rows and labels them. An aimbot takes its targets from `match`.
 * Either function throws if the cheat does not fit the game.
 */
export function recordedCheat(
  layout: Layout,
  name: RecordedCheatName,
  requestedStrength: number | undefined,
  random: Random,
  { column, sample }: RecordedCheatOptions = {},
): (rows: PlayerRows, match?: RecordedMatch) => PlayerRows {
  const cheat: RecordedCheat = RECORDED_CHEATS[name];
  const { needs } = cheat;
  const strength = checkStrength(name, cheat, requestedStrength);
  if (needs && columnsOfKind(layout, needs).length === 0)
    throw new InputError(
      `${name} needs ${needs === 'angle' ? 'an' : 'a'} ${needs} column, and the recording declares none. Choose another cheat.`,
    );
  if (column !== undefined && !cheat.column)
    throw new InputError(`${name} does not change one column alone. Leave out --column.`);
  let apply: ApplyCheat | undefined;
  return (rows, match = { name: '', players: [rows], categories: rows.columns.map(() => []) }) => {
    apply ??= cheat.prepare({ name, layout, strength, random, column, sample: sample ?? [match] });
    return { ...apply(rows, match), label: name };
  };
}
