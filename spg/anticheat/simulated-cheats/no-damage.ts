import { InputError } from '../../../aif/sdk/index.js';
import { type ColumnSpec, columnSpecs } from '../../game/columns.js';
import type { PlayerRows } from '../../recordings/recording.js';
import { extent, mean } from '../../statistics.js';
import { harmByName } from '../health.js';
import { type ApplyCheat, type CheatSettings, mapColumns, namedColumn } from './cheat.js';

interface HealthColumn {
  column: number;
  /** The sign of a change that harms the player. */
  harm: number;
  /** How well the column fits. The highest is taken, and one below 0 is never guessed. */
  rank: number;
}

/** Health changes in at most this share of rows, and takes at least this many values. */
const HEALTH_LIKE = { maxChangeShare: 0.1, minValues: 3 };

/** Players start unharmed, so harm leads away from the end of the range at which they start. */
function describeColumn({ name, at, owner }: ColumnSpec, players: PlayerRows[]): HealthColumn {
  const series = players.map(({ columns }) => [...columns[at]!.filter(Number.isFinite)]);
  const values = [...new Set(series.flat())];
  const { min, max } = extent(values);
  const start = mean(series.flatMap((each) => each.slice(0, 1)));
  const changes = series.flatMap((each) => each.slice(1).map((value, row) => Math.sign(value - each[row]!)));
  const namedHarm = harmByName(name);
  const harm = namedHarm || (start > (min + max) / 2 ? -1 : 1);
  if (!changes.includes(harm)) return { column: at, harm, rank: -1 };
  if (namedHarm) return { column: at, harm, rank: namedHarm < 0 ? 5 : 4 };
  // A column that only ever rises is a score or a clock.
  const isHealthLike =
    values.length >= HEALTH_LIKE.minValues &&
    mean(changes.map(Math.abs)) <= HEALTH_LIKE.maxChangeShare &&
    changes.includes(-1);
  return { column: at, harm, rank: isHealthLike ? Number(owner === 're-ai') + 1 - 1 / values.length : -1 };
}

function findHealth(settings: CheatSettings): HealthColumn {
  const players = settings.sample.flatMap((match) => match.players);
  const specs = columnSpecs(settings.layout);
  const named = namedColumn(settings, 'number');
  if (named !== undefined) return describeColumn(specs[named]!, players);
  const [best] = specs
    .filter(({ kind }) => kind === 'number')
    .map((spec) => describeColumn(spec, players))
    .sort((a, b) => b.rank - a.rank);
  if (best && best.rank >= 0) return best;
  throw new InputError(
    `${settings.name} needs a column of health or damage, and no number in the recording changes like one. Name it with --column, or choose another cheat.`,
  );
}

/** Takes away a share of each harm. Healing goes no further than it did, and the rest of the play stays as recorded. */
export function noDamage(settings: CheatSettings): ApplyCheat {
  const { column, harm } = findHealth(settings);
  return (rows) =>
    mapColumns(rows, [column], (values) => {
      let recorded = NaN;
      let shown = NaN;
      return values.map((value) => {
        if (Number.isNaN(value)) return value;
        if (harm * (value - recorded) > 0) shown += (1 - settings.strength) * (value - recorded);
        else if (!(harm * (value - shown) > 0)) shown = value;
        recorded = value;
        return shown;
      });
    });
}
