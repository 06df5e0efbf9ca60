import { openResource } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import { readControllerTable } from '../../spg/game/controllers/table.js';

export const table = await readControllerTable(await openResource(packagePath('controller-db')));
export const ACCELEROMETER = 21;

/**
 * Makes a block with a row for each of `players`. `inputs` has the values by inputID. By default each player is their
 * own client.
 */
export function block(
  controllerID,
  players,
  inputs,
  { clients = players, ticks = players.map(() => 7) } = {},
) {
  return {
    controllerID,
    playerIDs: Uint32Array.from(players),
    clientIDs: Uint32Array.from(clients),
    ticks: Int32Array.from(ticks),
    inputs: Object.entries(inputs).map(([id, values]) => ({
      inputID: Number(id),
      values: Float32Array.from(values),
    })),
  };
}

/** The game's inputs for one tick, with a row for each player from 0. */
export function inputsAt(tick, inputs) {
  return {
    players: Uint32Array.from(inputs.keys()),
    ticks: new Int32Array(inputs.length).fill(tick),
    values: Float64Array.from(inputs.flatMap((values) => [...values])),
  };
}
