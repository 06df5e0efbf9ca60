import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../../aif/sdk/index.js';
import { beginFrame, type Game, initialFrame, runEngine } from '../game.js';
import type { Layout } from '../layout.generated.js';
import { ENGINES } from '../layout.js';
import { applyChanges, emptyRows } from '../messages/frame.js';
import type { Column, Frame } from '../messages/wire.generated.js';

const TRIAL_TICKS = 3;
const IMPURE = 'Keep all state in the frame, and use noise() in place of Math.random and the clock.';

function valuesOf({ inputs, actors, objects }: Frame): number[][] {
  const columns: Column[] = [inputs, actors, ...objects].flatMap((table) => table.columns);
  return columns.map(({ values }) => [...values]);
}

/** Plays a few ticks with each call made twice, so that the commonest faults show before a match starts. */
export function tryGame(file: string, layout: Layout, game: Game, players: number): void {
  let frame = initialFrame(layout, game, players);
  if (!isDeepStrictEqual(frame, initialFrame(layout, game, players)))
    throw new InputError(`${file}: initialState gave two different states. ${IMPURE}`);
  for (let tick = 0; tick < TRIAL_TICKS; tick++) {
    const inputs = emptyRows(frame.inputs.ids, Object.keys(layout.inputs));
    const bot = game.bots(frame);
    for (const player of inputs.ids)
      bot(player, tick).forEach((value, at) => (inputs.columns[at]!.values[player] = value));
    frame = beginFrame(frame, inputs, 0);
    for (const engine of ENGINES) {
      const before = valuesOf(frame);
      const changes = runEngine(game, engine, frame);
      if (!isDeepStrictEqual(before, valuesOf(frame)))
        throw new InputError(
          `${file}: the ${engine} engine changed the frame that it was given, which rollback needs again. Change a copy, made with slice().`,
        );
      if (!isDeepStrictEqual(changes, runEngine(game, engine, frame)))
        throw new InputError(`${file}: the ${engine} engine gave two answers to one frame. ${IMPURE}`);
      frame = applyChanges(frame, changes);
    }
  }
}
