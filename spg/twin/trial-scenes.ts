import { noise } from '../../netcode/random.js';
import type { Scenes } from '../game/messages/wire.generated.js';
import { MatchTracks } from './history/match-tracks.js';
import { gapsForEach } from './scenes.js';
import { SceneWriter } from './twin.js';

/** Fewer than a window holds, so that some rows are missing. */
const TICKS = 40;

/** Scenes of noise that ask for every column. */
export function trialScenes(
  model: ConstructorParameters<typeof SceneWriter>[0],
  playerCount: number,
  gaps: number[],
): Scenes {
  const writer = new SceneWriter(model);
  const { columns } = writer.format;
  const match = new MatchTracks(writer.format);
  const players = Array.from({ length: playerCount }, (_, at) => String(at));
  for (let tick = 0; tick < TICKS; tick++) {
    for (const [row, player] of players.entries()) {
      const cells = columns.map(({ at }) => noise(tick, at, row));
      match.add(player, tick, cells);
    }
  }
  const samplePoints = players.map((player) => match.latest(player)!);
  return writer.scenes(samplePoints, {
    gaps: gapsForEach(playerCount, gaps),
    wanted: columns.map(({ name }) => name),
  });
}
