import { addUnseen, formatUnseen, type UnseenValue } from '../../twin/history/unseen.js';
import type { UnseenCategory } from '../protocol.generated.js';

/** Tells servers and the log of category values that the model was not trained on. */
export class UnseenNotices {
  /** The values that have been logged. All matches share this, so the log names each value once. */
  private readonly logged: UnseenValue[] = [];

  /** `originalValue` converts a value to the form in which servers send it. */
  constructor(
    private readonly originalValue: (value: UnseenValue) => UnseenCategory['value'],
    private readonly hasDetector: boolean,
  ) {}

  /**
   * Takes the values that are new to a match. It adds a warning for each that is new to the log, and returns
   * them all for the reply.
   */
  announce(match: string, values: UnseenValue[], warnings: string[]): UnseenCategory[] {
    for (const unseen of values) {
      const isNewToLog = addUnseen(this.logged, unseen);
      if (!isNewToLog) continue;
      const { column, value } = unseen;
      warnings.push(
        `match ${JSON.stringify(match)} has ${JSON.stringify(value)} in ${column}, which the model was not trained on. ` +
          `Predictions for it are less accurate${this.hasDetector ? ', and rows with it are not judged for cheating' : ''}. ` +
          'Train on play that has it.',
      );
    }
    return this.withOriginalValues(values);
  }

  /**
   * Takes all the unseen values of a match that has ended, adds one warning for them, and returns them for
   * the reply.
   */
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
