import { addUnseen, formatUnseen, type UnseenValue } from '../../twin/history/unseen.js';
import type { UnseenCategory } from '../protocol.generated.js';

/** Tells servers and the log of category values that the model was not trained on. */
export class UnseenNotices {
  /** Over all matches, so that the log names each value once. */
  private readonly logged: UnseenValue[] = [];

  /** `spell` gives a value as servers send it. */
  constructor(private readonly originalValue: (value: UnseenValue) => UnseenCategory['value']) {}

  /** For a reply, of the values that are new to its match. */
  announce(match: string, values: UnseenValue[], warnings: string[]): UnseenCategory[] {
    for (const { column, value } of values.filter((each) => addUnseen(this.logged, each))) {
      warnings.push(
        `match ${JSON.stringify(match)} has ${JSON.stringify(value)} in ${column}, which the model was not trained on. ` +
          'Rows with it are no evidence of cheating. Train on play that has it.',
      );
    }
    return this.withOriginalValues(values);
  }

  /** Of all the values of a match that has ended. */
  summarise(match: string, values: UnseenValue[], warnings: string[]): UnseenCategory[] {
    if (values.length > 0)
      warnings.push(
        `match ${JSON.stringify(match)} had values that the model was not trained on: ${formatUnseen(values)}`,
      );
    return this.withOriginalValues(values);
  }

  private withOriginalValues(values: UnseenValue[]): UnseenCategory[] {
    return values.map((each) => ({ ...each, value: this.originalValue(each) }));
  }
}
