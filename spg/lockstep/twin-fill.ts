import type { Bindings, TickInput } from '../controllers/bindings.js';
import type { InputSpec } from '../game/layout.js';
import { Origin } from '../messages/frame.js';
import type { CD, Frame, GMStar, GS, Rows } from '../messages/wire.generated.js';
import type { Input } from './inputs.js';
import type { Filler } from './ordering.js';

/** GSE-AI takes input only near the last state that it knows, so it gets one this often even if nothing is missing. */
const STATE_EVERY_TICKS = 60;

/** The host's talk with GSE-AI. It asks a frame ahead and never waits, so a late or dead twin delays nothing. */
export class TwinFill implements Filler {
  private prediction: GMStar | undefined;
  private toldTick = -Infinity;

  constructor(
    private readonly specs: readonly InputSpec[],
    private readonly bindings: Bindings,
    private readonly send: (data: CD, state?: GS) => void,
  ) {}

  hear(prediction: GMStar): void {
    this.prediction = prediction;
  }

  guess(tick: number): Rows | undefined {
    return this.prediction?.tick === tick ? this.prediction.inputs : undefined;
  }

  observe(inputs: readonly Input[], firstTick: number, frame: Frame, isNeeded: boolean): void {
    const rows: TickInput[] = [];
    inputs.forEach(({ origin, values }, player) => {
      const held = values.map((value, at) => (this.specs[at]!.isOneShot ? this.specs[at]!.neutral : value));
      for (let tick = firstTick; origin === Origin.real && tick <= frame.tick; tick++)
        rows.push({ player, tick, values: tick === firstTick ? values : held });
    });
    const isDue = isNeeded || Math.abs(frame.tick - this.toldTick) >= STATE_EVERY_TICKS;
    if (isDue) this.toldTick = frame.tick;
    this.send(
      { blocks: [this.bindings.write(rows)] },
      isDue ? { frame, revised: [], confirmedTick: frame.tick } : undefined,
    );
  }
}
