import { type Aim, InputError } from '../../../aif/sdk/index.js';
import { type Games, type MatchParams, openGame } from '../../game/loader/open-game.js';
import { readChanges } from './changes.js';
import { ChunkMap } from './chunk-map.js';
import { GameWorld } from './game/game-world.js';
import { replayWorld } from './replay-world.js';
import type { ShardedWorld } from './world.js';

export interface WorldParams extends MatchParams {
  servers: number;
  ticks?: number;
  snapshotTicks?: number;
  tileSide: number;
  chunkBytes: number;
  tickRate: number;
}

export const MATCH_TICKS = 600;
const SNAPSHOT_TICKS = { game: 2, replay: 10 };
/** The limit on a replayed world's size, since one server may hold every chunk. */
const MAX_WORLD_BYTES = 2 ** 29;

/** Opens the replay of `changes` if that parameter is set, and otherwise the game. */
export async function openWorld(
  aim: Pick<Aim<{ params: WorldParams }>, 'params' | 'access'>,
  games: Games,
): Promise<ShardedWorld> {
  const { servers, ticks, snapshotTicks, tileSide, chunkBytes, tickRate } = aim.params;
  const file = aim.access.open('changes');
  if (!file) {
    const timing = { ticks: ticks ?? MATCH_TICKS, snapshotTicks: snapshotTicks ?? SNAPSHOT_TICKS.game };
    return new GameWorld(await openGame(aim, games), { ...timing, regions: servers, tileSide });
  }
  const changes = await readChanges(file);
  const chunks = changes.positions.length;
  if (chunks * chunkBytes > MAX_WORLD_BYTES) {
    const maxChunkBytes = Math.floor(MAX_WORLD_BYTES / chunks);
    throw new InputError(
      `${file.name}: its ${chunks} chunks of ${chunkBytes} bytes take over 512 MB. Set chunkBytes to ${maxChunkBytes} or less.`,
    );
  }
  const timing = {
    ticks: Math.min(ticks ?? Infinity, changes.ticks.at(-1)! + 1),
    tickMs: 1000 / tickRate,
    firstMs: 0,
    snapshotTicks: snapshotTicks ?? SNAPSHOT_TICKS.replay,
  };
  return replayWorld(changes, new ChunkMap(changes.positions, servers, tileSide), timing, chunkBytes);
}
