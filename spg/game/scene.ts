import type { Frame } from './messages/wire.generated.js';
import type { Scene } from './view.js';

export const EVENT_SECONDS = 5;

/** `frames` are the states as they came, in order, and `tick` is the time that is shown. */
export function sceneOf(
  frame: Frame,
  { player, tick, tickRate }: { player: number; tick: number; tickRate: number },
  frames: readonly Pick<Frame, 'tick' | 'operations'>[],
  people: ReadonlyMap<number, string>,
): Scene {
  const events = frames
    .map(({ tick: then, operations }) => ({ ageTicks: tick - then, operations }))
    .filter(
      ({ ageTicks, operations }) =>
        operations.length > 0 && ageTicks >= 0 && ageTicks < EVENT_SECONDS * tickRate,
    );
  const names = Array.from(frame.inputs.ids, (id) => people.get(id) ?? `Bot ${id + 1}`);
  return { frame, player, names, events };
}
