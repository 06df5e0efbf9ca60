import type { Layout } from '../game/layout.generated.js';
import { type InputSpec, inputSpecs } from '../game/layout.js';
import { MAX_PREDICTED_TICKS } from '../server/timeline.js';

export const INPUT_HISTORY_TICKS = 128;

/** Where each stretch of averaged history ends, in ticks back. Recent ticks stand alone, and older ones share. */
const ANALOGUE_STRETCHES = [1, 2, 3, 4, 6, 8, 11, 14, 18, 24, 32, 44, 64, INPUT_HISTORY_TICKS];
const DIGITAL_STRETCHES = [1, 2, 4, 8, 16, 32];
const DIFFERENCES = 3;
const ANALOGUE_FEATURES = ANALOGUE_STRETCHES.length + DIFFERENCES + 5;
/** An analogue input has moved when it changes by more than this share of half its range. */
const STILL = 0.05;

/** From -1 to 1 for an analogue input, and 0 or 1 for a digital one. */
export function normalise({ isDigital, min, max }: InputSpec, value: number): number {
  return isDigital ? value : (2 * (value - min)) / (max - min) - 1;
}

function denormalise({ isDigital, min, max }: InputSpec, value: number): number {
  return isDigital ? value : min + ((value + 1) * (max - min)) / 2;
}

/**
 * What GSE-AI's network sees and gives. It sees a player's real inputs up to the last one heard, and gives how
 * each input will differ from that one at each of the next 30 ticks. One-shot inputs are seen and never predicted.
 */
export class InputFeatures {
  readonly specs: InputSpec[];
  /** The places, among the layout's inputs, of those that are predicted. */
  readonly predicted: number[];
  readonly featureCount: number;
  readonly outputCount: number;
  private readonly history = new Float32Array(INPUT_HISTORY_TICKS);
  private readonly digitalHistory = new Float32Array(DIGITAL_STRETCHES.at(-1)!);

  constructor(layout: Layout) {
    this.specs = inputSpecs(layout);
    this.predicted = [...this.specs.keys()].filter((at) => !this.specs[at]!.isOneShot);
    const counts = this.specs.map(({ isDigital }) =>
      isDigital ? DIGITAL_STRETCHES.length : ANALOGUE_FEATURES,
    );
    this.featureCount = counts.reduce((sum, count) => sum + count, 0);
    this.outputCount = MAX_PREDICTED_TICKS * this.predicted.length;
  }

  /**
   * `read` fills an array with one input's values, from the last one heard backwards, and NaN where none was.
   * Such a hole takes the value that came after it.
   */
  write(read: (input: number, into: Float32Array) => void, into: Float32Array, offset: number): void {
    const { specs } = this;
    for (let input = 0; input < specs.length; input++) {
      const spec = specs[input]!;
      const history = spec.isDigital ? this.digitalHistory : this.history;
      read(input, history);
      const shift = normalise(spec, 0);
      const scale = normalise(spec, 1) - shift;
      let back = 0;
      let held = 0;
      for (const end of spec.isDigital ? DIGITAL_STRETCHES : ANALOGUE_STRETCHES) {
        const count = end - back;
        let sum = 0;
        for (; back < end; back++) {
          const value = history[back]!;
          if (!Number.isNaN(value)) held = value * scale + shift;
          history[back] = held;
          sum += held;
        }
        into[offset++] = sum / count;
      }
      if (!spec.isDigital) offset = writeMovement(history, into, offset);
    }
  }

  outputAt(ticksAhead: number, predictedIndex: number): number {
    return (ticksAhead - 1) * this.predicted.length + predictedIndex;
  }

  /** The input that an output stands for, given the last one heard. */
  toInput(input: number, last: number, output: number): number {
    const spec = this.specs[input]!;
    return denormalise(spec, normalise(spec, last) + output);
  }
}

/** How an axis is moving now, how long it has been as it is, and how busy this player keeps it. */
function writeMovement(history: Float32Array, into: Float32Array, offset: number): number {
  const now = history[0]!;
  for (let back = 0; back < DIFFERENCES; back++) {
    const change = history[back]! - history[back + 1]!;
    into[offset++] = Math.sign(change) * Math.sqrt(Math.abs(change)) * 2;
  }
  let stillTicks = 1;
  let reach = Math.abs(now);
  let travel = 0;
  while (stillTicks < history.length && Math.abs(history[stillTicks]! - now) <= STILL) stillTicks++;
  for (let back = 1, later = now; back < history.length; back++) {
    const value = history[back]!;
    reach += Math.abs(value);
    travel += Math.abs(value - later);
    later = value;
  }
  const stillness = Math.sqrt(Math.sqrt(stillTicks)) - 1.5;
  into[offset++] = Math.abs(now);
  into[offset++] = stillness;
  into[offset++] = stillness * now;
  into[offset++] = (2 * reach) / history.length;
  into[offset++] = (10 * travel) / history.length;
  return offset;
}
