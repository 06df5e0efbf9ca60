import { column } from '../messages/frame.js';
import type { Game } from './game.js';
import type { Layout } from './layout.generated.js';
import { positionColumns } from './layout.js';
import type { Camera, Pen, Scene, View } from './view.js';

const OVERLAY_HEIGHT = 540;
const BACKGROUND = '#0b1020';

/** For a game with no view of its own: a dot for each actor, and for each object that has a position. */
function plainView(layout: Layout, game: Game): View {
  const [across = '', down = across] = positionColumns(layout);
  const { columns } = game.initialState();
  const [[left, right], [top, bottom]] = [across, down].map((axis) => {
    const values = [...(columns[axis] ?? [0])];
    return [Math.min(...values), Math.max(...values)];
  }) as [[number, number], [number, number]];
  const side = 2 * (Math.max(right - left, bottom - top) || 50);
  const radius = side / 60;
  return {
    help: 'This game has no view of its own, so it is shown as dots. Yours is the green one.',
    radius,
    camera: () => ({ x: (left + right) / 2, y: (top + bottom) / 2, width: side, height: side }),
    draw(pen, { frame, player }) {
      for (const table of [frame.actors, ...frame.objects]) {
        if (![across, down].every((axis) => table.columns.some(({ name }) => name === axis))) continue;
        const isActor = table === frame.actors;
        table.ids.forEach((id, row) => {
          pen.fillStyle = isActor && id === player ? '#4ade80' : '#cbd5e1';
          pen.beginPath();
          const size = isActor ? radius : radius / 2;
          pen.arc(column(table, across)[row]!, column(table, down)[row]!, size, 0, 2 * Math.PI);
          pen.fill();
        });
      }
    },
  };
}

export function viewOf(layout: Layout, game: Game): View {
  return game.view ?? plainView(layout, game);
}

/** Draws a whole picture of this many pixels. `marks` draws over the map, in its units. */
export function drawPicture(
  pen: Pen,
  view: View,
  scene: Scene,
  { width, height }: { width: number; height: number },
  marks?: () => void,
): void {
  const camera = view.camera(scene);
  const zoom = Math.min(width / camera.width, height / camera.height);
  const visible: Camera = { ...camera, width: width / zoom, height: height / zoom };
  pen.fillStyle = BACKGROUND;
  pen.fillRect(0, 0, width, height);
  pen.save();
  pen.translate(width / 2, height / 2);
  pen.scale(zoom, zoom);
  pen.translate(-camera.x, -camera.y);
  view.draw(pen, scene, visible);
  marks?.();
  pen.restore();
  pen.save();
  pen.scale(height / OVERLAY_HEIGHT, height / OVERLAY_HEIGHT);
  view.overlay?.(pen, scene, (width * OVERLAY_HEIGHT) / height, OVERLAY_HEIGHT);
  pen.restore();
}
