import type { Block, EvidenceFilter } from '../evidence-filter.js';
import type { Observe, Signal, SignalSource, SignalTrace } from '../signals/signal.js';
import type { ViewCalibration } from './view-calibration.js';
import { type ViewMeasure, viewMeasures } from './view-measures.js';
import { ViewSeries } from './view-series.js';

const TRACE_LABELS = {
  turnSpeed: 'Turn of the view, in degrees a second',
  degreesOff: 'Degrees between the view and the nearest player to it',
};

/** Looks for aimbots in a player's yaw and the other players' positions. */
class ViewSignals implements SignalSource {
  readonly signals: Signal[];
  private readonly measures: ViewMeasure[];

  constructor(
    private readonly filter: EvidenceFilter,
    private readonly view: ViewCalibration,
  ) {
    this.measures = viewMeasures(filter.format, view.buttons).filter(
      ({ signal }) => signal.name in view.tolerances,
    );
    this.signals = this.measures.map(({ signal }) => signal);
  }

  measure(block: Block, observe: Observe): void {
    const series = new ViewSeries(this.filter, this.view, block);
    this.measures.forEach(({ signal, deviationsOf, weight }, at) => {
      const tolerance = this.view.tolerances[signal.name]!;
      for (const deviation of deviationsOf(series))
        if (!Number.isNaN(deviation)) observe(at, Number(deviation < tolerance), weight);
    });
  }

  trace(block: Block, signal: number): SignalTrace {
    const { trace } = this.measures[signal]!;
    const series = new ViewSeries(this.filter, this.view, block);
    const values = Array.from(block.runs, (run, at) =>
      run > 0 ? series[trace](block.from + at - series.firstRow) : NaN,
    );
    const [low, high] = this.view.ranges[trace];
    return { label: TRACE_LABELS[trace], values, low: values.map(() => low), high: values.map(() => high) };
  }
}

export function viewSources(filter: EvidenceFilter, view: ViewCalibration | null): SignalSource[] {
  return view ? [new ViewSignals(filter, view)] : [];
}
