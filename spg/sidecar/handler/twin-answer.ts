import type { Cell } from '../../game/columns.js';
import type { GSp } from '../../game/messages/wire.generated.js';
import { Prediction } from '../../twin/prediction.js';
import type { ServedGame } from '../served-game.js';
import type { CategoryDictionary } from './category-dictionary.js';
import { numberText } from './number-text.js';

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
      const method = estimate ? `"${estimate.method}"` : 'null';
      let text = `"gap":${gaps[at]},"method":${method},"radius":${numberText(estimate?.radius ?? NaN)},"inputs":{`;
      for (let column = 0; column < keys.length; column++)
        text += keys[column] + this.cellText(column, prediction.cell(column, at, estimate !== undefined));
      return text + ending;
    };
    return { gaps, fieldsAt };
  }

  private cellText(column: number, cell: Cell): string {
    return typeof cell === 'string' ? this.dictionaries[column]!.jsonOf(cell) : numberText(cell ?? NaN);
  }
}
