import { clamp, rowOf, type View } from '../../../spg/game/index.js';
import { actorsOf, RADIUS } from '../layout.js';
import type { Wall } from '../map.generated.js';
import type { World } from '../world.js';
import { drawFighters } from './fighters.js';
import { drawGround, drawZone } from './ground.js';
import { drawHud } from './hud.js';

const VIEWPORT = { width: 860, height: 620 };
/** The camera stops this far from the map's edge, so that little of the view lies outside the map. */
const INSET = 220;

export function arenaView(world: World): View {
  let walls: Wall[] | undefined;
  return {
    help: 'Steer with the arrow keys or WASD, and hold Space to fire where you point. Five hits make a point. Stay inside the shrinking circle.',
    radius: RADIUS,
    camera({ frame, player }) {
      const { x, y } = actorsOf(frame);
      const row = rowOf(frame.actors.ids, player);
      const inset = Math.min(INSET, world.centre);
      const clampToMap = (at: number): number => clamp(at, inset, world.size - inset);
      return { x: clampToMap(x[row]!), y: clampToMap(y[row]!), ...VIEWPORT };
    },
    draw(pen, scene, visible) {
      drawGround(pen, world, (walls ??= world.walls()), visible);
      drawZone(pen, world, scene.frame.tick, visible);
      drawFighters(pen, scene, visible);
    },
    overlay: (pen, scene, width, height) => drawHud(pen, world, scene, width, height),
  };
}
