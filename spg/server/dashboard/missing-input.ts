import type { Panel } from '../../../aif/sdk/dashboard.js';
import { Origin } from '../../game/messages/frame.js';
import type { Rows } from '../../game/messages/wire.generated.js';
import { isMissing } from '../gse/input-selector.js';
import { percent } from './figures.js';

function noCounts(): Record<'expected' | 'fromTwin' | 'repeated' | 'neutral', number> {
  return { expected: 0, fromTwin: 0, repeated: 0, neutral: 0 };
}

/** Shows how much input was absent at its deadline, and what stood in for it. */
export class MissingInputPanel {
  private counts = noCounts();

  addInputs({ origins }: Rows): void {
    this.counts.expected += origins.length;
    for (const origin of origins.filter(isMissing)) {
      if (origin === Origin.repeated) this.counts.repeated++;
      else if (origin === Origin.neutral) this.counts.neutral++;
      else this.counts.fromTwin++;
    }
  }

  reset(): void {
    this.counts = noCounts();
  }

  read(): Panel {
    const { expected, fromTwin, repeated, neutral } = this.counts;
    const missing = fromTwin + repeated + neutral;
    this.reset();
    return {
      title: 'Missing input',
      note: "The share of all inputs that were absent at their tick's deadline, before any rollback, by what stood in.",
      figures: [
        { label: 'missing', value: percent(missing, expected), unit: '%' },
        { label: 'of those, from the twin', value: percent(fromTwin, missing), unit: '%' },
      ],
      chart: {
        unit: '%',
        values: [
          ['the twin', percent(fromTwin, expected)],
          ['the last input', percent(repeated, expected)],
          ['a controller let go', percent(neutral, expected)],
        ],
      },
    };
  }
}
