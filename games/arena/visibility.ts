// What a player sees of the arena: their surroundings, and a scoreboard.
import {
  type Camera,
  clamp,
  column,
  type Frame,
  rowOf,
  type Table,
  type Visibility,
} from '../../spg/game/index.js';
import type { Point, World } from './world.js';

/** The most of the map that a picture shows, on a screen of any shape. */
export const LARGEST_PICTURE = { width: 1240, height: 900 };
/**
 * A player is sent this much more on each side. Their camera is ahead of the states that they have by their latency,
 * and an actor's glow and name reach into the picture before it does.
 */
const MARGIN = 160;
/** The camera stops this far from the map's edge, so that little of the view lies outside the map. */
const INSET = 220;
const LEADERS = 5;

export const SCOREBOARD = 'scoreboard';

/** The camera follows the player's actor, and stays where a dead one fell. */
export function cameraCentre(world: World, { actors }: Frame, player: number): Point {
  const row = rowOf(actors.ids, player);
  const inset = Math.min(INSET, world.centre);
  const along = (axis: string): number => clamp(column(actors, axis)[row]!, inset, world.size - inset);
  return { x: along('x'), y: along('y') };
}

/** Gives a player the `rank`, from 1, and the `score` of the leaders and of themselves. It needs the whole frame. */
export function scoreboard({ players }: World, { actors }: Frame): (player: number) => Table {
  // Players are the first rows. A key sorts by falling score and then by id, and gives the id back.
  const score = column(actors, 'score');
  const keys = new Int32Array(players);
  for (let id = 0; id < players; id++) keys[id] = id - players * score[id]!;
  const ranked = keys.sort().map((key) => ((key % players) + players) % players);
  const leaders = [...ranked.subarray(0, LEADERS)].sort((a, b) => a - b);
  return (player) => {
    const ids = new Uint32Array(leaders.length + (leaders.includes(player) ? 0 : 1)).fill(player);
    ids.set(leaders);
    ids.sort();
    const ranks = new Float32Array(ids.length);
    const scores = new Float32Array(ids.length);
    for (let row = 0; row < ids.length; row++) {
      ranks[row] = ranked.indexOf(ids[row]!) + 1;
      scores[row] = score[ids[row]!]!;
    }
    const columns = [
      { name: 'rank', values: ranks },
      { name: 'score', values: scores },
    ];
    return { name: SCOREBOARD, ids, columns };
  };
}

export function arenaVisibility(world: World): Visibility {
  return {
    area(frame, player): Camera {
      const { x, y } = cameraCentre(world, frame, player);
      return { x, y, width: LARGEST_PICTURE.width + 2 * MARGIN, height: LARGEST_PICTURE.height + 2 * MARGIN };
    },
    publicTables: ['zone'],
    // Both happen where the victim is, and a player must learn of a hit from someone whom they cannot see.
    operations: { hit: 'destination', eliminate: 'destination' },
    summary(frame) {
      const boardOf = scoreboard(world, frame);
      return (player) => [boardOf(player)];
    },
  };
}
