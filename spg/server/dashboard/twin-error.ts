import type { Measure, Panel } from '../../../aif/sdk/dashboard.js';
import { PredictionError } from '../../evaluation/scoring/prediction-error.js';
import type { Layout } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import type { Frame, GSp, TickReport } from '../../game/messages/wire.generated.js';
import { checkedTick } from '../../twin/health-checks.js';
import { percent } from './figures.js';

/** A GS and the GSp for its tick are still matched if they reach the dashboard this many ticks apart. */
const HISTORY_TICKS = 32;

function addBounded<Message>(messages: Map<number, Message>, tick: number, message: Message): void {
  messages.set(tick, message);
  if (messages.size > HISTORY_TICKS) messages.delete(messages.keys().next().value!);
}

/** Shows the summary's `twin.oneTickError` for the position columns, second by second. */
export class TwinErrorPanel {
  private readonly frames = new Map<number, Frame>();
  private readonly predictions = new Map<number, GSp>();
  private error: PredictionError | undefined;
  private ticks = { all: 0, predicted: 0 };

  addFrame(frame: Frame, layout: Layout | undefined): void {
    addBounded(this.frames, frame.tick, frame);
    if (layout) this.score(layout);
  }

  addPrediction(prediction: GSp, layout: Layout | undefined): void {
    const tick = checkedTick(prediction);
    if (tick !== undefined) addBounded(this.predictions, tick, prediction);
    if (layout) this.score(layout);
  }

  addReport({ hadPrediction }: TickReport): void {
    this.ticks.all++;
    this.ticks.predicted += Number(hadPrediction);
  }

  reset(): void {
    this.frames.clear();
    this.predictions.clear();
    this.startInterval();
  }

  read(layout: Layout | undefined): Panel {
    const { error, ticks } = this;
    this.startInterval();
    const values = (layout ? positionColumns(layout) : []).map((name): [string, Measure] => {
      const [sum, count] = error?.sums.state.get(name) ?? [0, 0];
      return [name, count > 0 ? sum / count : null];
    });
    const inTime = percent(ticks.predicted, ticks.all);
    return {
      title: "The twin's error, one tick ahead",
      note: 'The mean absolute difference between GSp and GS in each position column, for a few living players whose input was real, twice a second. It is not the error through a gap, which needs the lost input.',
      figures: [
        ...values.map(([name, value]) => ({ label: `error in ${name}`, value, unit: 'units' })),
        { label: 'GSp in time', value: inTime, unit: '%', tone: (inTime ?? 100) < 90 ? 'warn' : undefined },
      ],
      chart: { unit: 'units', values },
    };
  }

  private startInterval(): void {
    this.error = undefined;
    this.ticks = { all: 0, predicted: 0 };
  }

  private score(layout: Layout): void {
    for (const tick of this.predictions.keys()) {
      const frame = this.frames.get(tick);
      const previous = this.frames.get(tick - 1);
      if (!frame || !previous) continue;
      (this.error ??= new PredictionError(layout)).add(this.predictions.get(tick)!, frame, previous);
      this.predictions.delete(tick);
    }
  }
}
