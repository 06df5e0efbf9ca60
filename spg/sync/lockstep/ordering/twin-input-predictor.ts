import type { Layout } from '../../../game/layout.generated.js';
import { Origin } from '../../../game/messages/frame.js';
import type { Frame, GSp, Scenes } from '../../../game/messages/wire.generated.js';
import { TwinFeed } from '../../../server/gse/twin-feed.js';
import type { MatchView } from '../../../server/gse/twin-source.js';
import type { InputPredictor } from './ordering.js';

/**
 * Predicts missing inputs with the twin. It asks a frame ahead and never waits, so a late or dead twin delays
 * nothing.
 */
export class TwinInputPredictor implements InputPredictor {
  private readonly feed: TwinFeed;
  /** The state at the end of each of the last logic frames, by its tick. */
  private readonly states = new Map<number, Frame>();
  /** For each player, the last of those ticks at which their input was real. */
  private readonly lastRealTicks = new Map<number, number>();

  constructor(
    layout: Layout,
    private readonly send: (scenes: Scenes) => void,
  ) {
    this.feed = new TwinFeed(layout);
  }

  receive(prediction: GSp): void {
    this.feed.receive(prediction);
  }

  predict(player: number, tick: number): number[] | undefined {
    return this.feed.predictionFor(player, this.lastRealTicks.get(player) ?? NaN, tick)?.inputs;
  }

  observe(state: Frame, missing: number[]): void {
    const { states, lastRealTicks, feed } = this;
    states.set(state.tick, state);
    for (const tick of states.keys())
      if (tick > state.tick || tick < state.tick - feed.historyTicks) states.delete(tick);
    state.inputs.origins.forEach((origin, player) => {
      if (origin === Origin.real) lastRealTicks.set(player, state.tick);
    });
    const match: MatchView = {
      latest: state,
      frameAt: (tick) => states.get(tick),
      readInput(player, { inputs }, into) {
        inputs.columns.forEach(({ values }, at) => (into[at] = values[player]!));
        return inputs.origins[player] === Origin.real;
      },
    };
    const needs = missing.map((player) => ({
      player,
      tick: lastRealTicks.get(player) ?? NaN,
      isMended: true,
      wantsState: false,
    }));
    feed.requestsFor(needs, match).forEach(this.send);
  }
}
