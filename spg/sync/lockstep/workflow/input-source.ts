import type { InputSource } from '../../../evaluation/bots/recorded-players.js';
import type { LockstepMatch } from '../match.js';
import type { NodeOptions } from '../node.js';

/** The source of a peer's input: the people of a recording, or else a bot that sees the peer's own state. */
export function inputSourceOf(
  match: LockstepMatch,
  player: number,
  people?: InputSource,
): NonNullable<NodeOptions['read']> {
  const { specs, game } = match;
  if (!people) {
    return (_, { simulation }) => {
      const { state } = simulation.latest;
      return game.bots(state)(player, state.tick + 1);
    };
  }
  return (frame) => {
    const values = Array.from(people(player, match.firstTickOf(frame)));
    // A frame takes the input of its first tick, plus any one-shot input from its later ticks.
    for (let tick = match.firstTickOf(frame) + 1; tick < match.firstTickOf(frame + 1); tick++) {
      const later = people(player, tick);
      specs.forEach(({ isOneShot, neutral }, at) => {
        if (isOneShot && later[at] !== neutral) values[at] = later[at]!;
      });
    }
    return values;
  };
}
