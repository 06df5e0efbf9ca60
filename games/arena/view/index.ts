import type { View } from '../../../spg/game/index.js';
import { RADIUS } from '../layout.js';
import type { Wall } from '../map.generated.js';
import { cameraCentre, LARGEST_PICTURE } from '../visibility.js';
import type { World } from '../world.js';
import { drawFighters } from './fighters.js';
import { drawGround, drawZone } from './ground.js';
import { drawHud } from './hud.js';

const VIEWPORT = { width: 860, height: 620 };

export function arenaView(world: World): View {
  let walls: Wall[] | undefined;
  return {
    help: 'Steer with the arrow keys or WASD, and hold Space to fire where you point. Five hits make a point. Stay inside the shrinking circle.',
    radius: RADIUS,
    camera: ({ frame, player }) => ({ ...cameraCentre(world, frame, player), ...VIEWPORT }),
    largestPicture: LARGEST_PICTURE,
    draw(pen, scene, visible) {
      drawGround(pen, world, (walls ??= world.walls()), visible);
      drawZone(pen, world, scene.frame.tick, visible);
      drawFighters(pen, scene, visible);
    },
    overlay: (pen, scene, width, height) => drawHud(pen, world, scene, width, height),
  };
}
