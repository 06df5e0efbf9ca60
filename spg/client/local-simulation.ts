// The client's local simulation, for client-side prediction. It runs the game's engines on the player's surroundings.
import { KNearest } from '../../netcode/k-nearest.js';
import { distance } from '../../netcode/vectors.js';
import { beginFrame, runEngine } from '../game/game.js';
import { ENGINES, inputSpecs, standInInput } from '../game/layout.js';
import { applyChanges, matchRows, pickRows, rowOf } from '../game/messages/frame.js';
import type { Frame, Table } from '../game/messages/wire.generated.js';
import type { GameContext } from './game-context.js';

/** It keeps the cost flat in a large match. */
const NEIGHBOURS = 12;

/** The frame with only the player and the actors nearest to them. */
export function surroundings(context: GameContext, frame: Frame): Frame {
  const { actors, inputs } = frame;
  if (actors.ids.length <= NEIGHBOURS) return frame;
  const own = rowOf(actors.ids, context.player);
  const centre = context.positionAt(actors, own);
  const nearest = new KNearest<number>(NEIGHBOURS);
  // A distance below zero keeps the player's own row, however many others stand in the same place.
  for (let row = 0; row < actors.ids.length; row++)
    nearest.offer(row, row === own ? -1 : distance(centre, context.positionAt(actors, row)));
  const rows = nearest.items.sort((a, b) => a - b);
  const near = pickRows(actors, rows);
  const inputRows = [...matchRows(near.ids, inputs.ids)].filter((row) => row >= 0);
  return { ...frame, actors: near, inputs: pickRows(inputs, inputRows) };
}

/**
 * Simulates the next tick with the player's own input. The other players repeat their last input, and so does this one
 * if `own` is undefined. `seen` holds where the player saw the others, for lag compensation.
 */
export function predictNextFrame(
  context: GameContext,
  previous: Frame,
  own: ArrayLike<number> | undefined,
  seen?: Table,
): Frame {
  const inputs = pickRows(previous.inputs, [...previous.inputs.ids.keys()]);
  inputSpecs(context.layout).forEach((spec, at) => {
    const { values } = inputs.columns[at]!;
    inputs.ids.forEach((id, row) => {
      values[row] = own && id === context.player ? own[at]! : standInInput(spec, values[row]!);
    });
  });
  let frame = beginFrame(previous, inputs, previous.revision);
  for (const engine of ENGINES) {
    const request = seen && engine === 'physics' ? { ...frame, objects: [...frame.objects, seen] } : frame;
    frame = applyChanges(frame, runEngine(context.game, engine, request));
  }
  return frame;
}
