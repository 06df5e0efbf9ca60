import type { Frame } from './messages/wire.generated.js';
import type { Scene } from './view.js';

/** A scene holds the operations of this many seconds. */
export const EVENT_SECONDS = 5;

interface Viewpoint {
  player: number;
  /** How many players the match has. It is needed if the frame holds only some of them. */
  players?: number;
  tick: number;
  tickRate: number;
}

/** Builds the scene for a view. `frames` are the states that were received, in order, and `tick` is the time shown. */
export function sceneOf(
  frame: Frame,
  { player, tick, tickRate, players = frame.inputs.ids.length }: Viewpoint,
  frames: readonly Pick<Frame, 'tick' | 'operations'>[],
  humanNames: ReadonlyMap<number, string>,
): Scene {
  const events = frames
    .map((past) => ({ ageTicks: tick - past.tick, operations: past.operations }))
    .filter(
      ({ ageTicks, operations }) =>
        operations.length > 0 && ageTicks >= 0 && ageTicks < EVENT_SECONDS * tickRate,
    );
  const names = Array.from({ length: players }, (_, id) => humanNames.get(id) ?? `Bot ${id + 1}`);
  return { frame, player, names, events };
}
