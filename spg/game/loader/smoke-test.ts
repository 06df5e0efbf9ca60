import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../../aif/sdk/index.js';
import { beginFrame, type Game, initialFrame, runEngine } from '../game.js';
import { Interest } from '../interest.js';
import type { Layout } from '../layout.generated.js';
import { ENGINES, positionColumns } from '../layout.js';
import { applyChanges, emptyRows } from '../messages/frame.js';
import type { Column, Frame } from '../messages/wire.generated.js';
import { checkReads } from './check-declarations.js';

const SMOKE_TEST_TICKS = 3;
const PURITY_ADVICE = 'Keep all state in the frame, and use noise() in place of Math.random and the clock.';

function copyValues({ inputs, actors, objects }: Frame): number[][] {
  const columns: Column[] = [inputs, actors, ...objects].flatMap((table) => table.columns);
  return columns.map(({ values }) => [...values]);
}

/** Plays a few ticks and makes each call twice, so that the commonest kinds of nondeterminism show before a match. */
export function smokeTestGame(file: string, layout: Layout, game: Game, players: number): void {
  let frame = initialFrame(layout, game, players);
  if (!isDeepStrictEqual(frame, initialFrame(layout, game, players)))
    throw new InputError(`${file}: initialState gave two different states. ${PURITY_ADVICE}`);
  for (let tick = 0; tick < SMOKE_TEST_TICKS; tick++) {
    const inputs = emptyRows(frame.inputs.ids, Object.keys(layout.inputs));
    const bot = game.bots(frame);
    for (const player of inputs.ids) {
      bot(player, tick).forEach((value, index) => {
        inputs.columns[index]!.values[player] = value;
      });
    }
    frame = beginFrame(frame, inputs, 0);
    for (const engine of ENGINES) {
      const before = copyValues(frame);
      const changes = runEngine(game, engine, frame);
      if (!isDeepStrictEqual(before, copyValues(frame)))
        throw new InputError(
          `${file}: the ${engine} engine changed the frame that it was given, which rollback needs again. Change a copy, made with slice().`,
        );
      if (!isDeepStrictEqual(changes, runEngine(game, engine, frame)))
        throw new InputError(`${file}: the ${engine} engine gave two answers to one frame. ${PURITY_ADVICE}`);
      checkReads(file, game, engine, frame, changes);
      frame = applyChanges(frame, changes);
    }
    // Otherwise a fault in the game's `visibility` would show only when somebody joins.
    new Interest(frame, positionColumns(layout), game.visibility).partFor(0);
  }
}
