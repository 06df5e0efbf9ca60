import type { Cell } from '../../game/columns.js';
import type { GSp } from '../../game/messages/wire.generated.js';
import { Prediction } from '../../twin/prediction.js';
import type { ServedGame } from '../served-game.js';
import type { CategoryDictionary } from './category-dictionary.js';

/** No number in a reply is rounded by more than this, however large it is. */
const MAX_ROUNDING = 1e-7;

/** Drops the digits that come only from a network's 32-bit floats: it gives 0.1 for 0.10000000149011612. */
function shortenFloat(value: number): number {
  if (Number.isInteger(value)) return value;
  const isClose = (short: number): boolean =>
    Math.fround(short) === Math.fround(value) && Math.abs(short - value) <= MAX_ROUNDING;
  const short = Number(value.toPrecision(7));
  if (isClose(short)) return short;
  const longer = Math.abs(value) < 1 ? Number(value.toPrecision(9)) : Math.round(value * 1e8) / 1e8;
  return isClose(longer) ? longer : value;
}

function numberText(value: number | undefined): string {
  return value !== undefined && Number.isFinite(value) ? String(shortenFloat(value)) : 'null';
}

/** One answer of the twin. */
export interface TwinAnswer {
  gaps: GSp['gaps'];
  /** The JSON of a prediction's fields from `gap` on, with no braces. `at` is an index into `gaps`. */
  fieldsAt(at: number): string;
}

/** Writes predictions as JSON text, which takes a fraction of the time of building objects and serialising them. */
export class PredictionWriter {
  /** For each column, the text between the previous column's value and its own. */
  private readonly keys: string[];
  private readonly ending: string;

  constructor(
    private readonly game: ServedGame,
    private readonly dictionaries: CategoryDictionary[],
  ) {
    const { inputCount } = game.classic.format;
    this.keys = game.columns.map(({ name, at }) => {
      const separator = at === inputCount ? '},"state":{' : at === 0 ? '' : ',';
      return `${separator}${JSON.stringify(name)}:`;
    });
    this.ending = game.columns.length > inputCount ? '}' : '},"state":{}';
  }

  open(message: GSp): TwinAnswer {
    const { keys, ending } = this;
    const { gaps } = message;
    const prediction = new Prediction(message, this.game.columns);
    const fieldsAt = (at: number): string => {
      const estimate = prediction.estimate(at);
      const cells = prediction.cells(at);
      const method = estimate ? `"${estimate.method}"` : 'null';
      let text = `"gap":${gaps[at]},"method":${method},"radius":${numberText(estimate?.radius)},"inputs":{`;
      for (let column = 0; column < keys.length; column++)
        text += keys[column] + this.cellText(column, cells[column]);
      return text + ending;
    };
    return { gaps, fieldsAt };
  }

  private cellText(column: number, cell: Cell): string {
    return typeof cell === 'string' ? this.dictionaries[column]!.jsonOf(cell) : numberText(cell);
  }
}
