// The payloads that the messaging benchmark sends round its ring.
import { GAMES } from '../../games/index.js';
import { initialFrame } from '../../spg/game/game.js';
import { shortestDecimal } from '../../spg/game/messages/records.js';
import type { Column, Frame } from '../../spg/game/messages/wire.generated.js';
import { GameStateEngine } from '../../spg/server/gse/game-state-engine.js';
import { runInline } from '../../spg/server/gse/run-inline.js';

const PLAYED_TICKS = 60;

/** The arena after a second of play by bots, with shots in the air. */
export function playedFrame(players: number): Frame {
  const { layout } = GAMES['arena']!;
  const game = GAMES['arena']!.create({ players, seed: 1 });
  const options = { layout, correction: 'input', rollbackTicks: 0 } as const;
  const gse = new GameStateEngine(options, initialFrame(layout, game, players));
  for (let tick = 0; tick < PLAYED_TICKS; tick++) {
    const bots = game.bots(gse.latest);
    for (let player = 0; player < players; player++) gse.receiveInput(player, tick, bots(player, tick));
    runInline(gse.advance(), game);
  }
  return gse.latest;
}

function recordsOf(keys: Record<string, ArrayLike<number>>, columns: Column[]): object[] {
  const all = [...Object.entries(keys), ...columns.map(({ name, values }) => [name, values] as const)];
  return Array.from(all[0]![1], (_, row) =>
    Object.fromEntries(
      all.map(([name, values]) => [
        name,
        values instanceof Float32Array ? shortestDecimal(values[row]!) : values[row],
      ]),
    ),
  );
}

/** The same content as one flat object for each row, with the shortest decimals that lose nothing. */
export function asRecords({ tick, revision, inputs, actors, objects, operations }: Frame): object {
  const rowsOf = ({ ids, origins, ages, columns }: Frame['actors']): object[] =>
    recordsOf({ id: ids, origin: origins, age: ages }, columns);
  return {
    tick,
    revision,
    inputs: rowsOf(inputs),
    actors: rowsOf(actors),
    objects: objects.map(({ name, ids, columns }) => ({ name, rows: recordsOf({ id: ids }, columns) })),
    operations: operations.map(({ methodName, sourceIDs, destinationIDs, params }) => ({
      methodName,
      rows: recordsOf({ source: sourceIDs, destination: destinationIDs }, params),
    })),
  };
}
