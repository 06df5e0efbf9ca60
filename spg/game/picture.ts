import type { Game } from './game.js';
import type { Layout } from './layout.generated.js';
import { positionColumns } from './layout.js';
import { column } from './messages/frame.js';
import type { Camera, Pen, Scene, View } from './view.js';

const OVERLAY_HEIGHT = 540;
const BACKGROUND = '#0b1020';

/** For a game with no view of its own: a dot for each actor, and for each object that has a position. */
function plainView(layout: Layout, game: Game): View {
  const [across = '', down = across] = positionColumns(layout);
  const around = (columnOf: (axis: string) => Float32Array | undefined): Camera => {
    const [[x, width], [y, height]] = [across, down].map((axis) => {
      const values = [...(columnOf(axis) ?? [0])];
      const [least, most] = [Math.min(...values), Math.max(...values)];
      return [(least + most) / 2, most - least];
    }) as [[number, number], [number, number]];
    return { x, y, width, height };
  };
  const { columns } = game.initialState();
  const start = around((axis) => columns[axis]);
  const side = 2 * (Math.max(start.width, start.height) || 50);
  const radius = side / 40;
  return {
    help: 'This game has no view of its own, so it is shown as dots. Yours is the green one.',
    radius,
    // It keeps the start in the picture, so that a lone actor is seen to move.
    camera({ frame }) {
      const all = around((axis) =>
        Float32Array.of(axis === across ? start.x : start.y, ...column(frame.actors, axis)),
      );
      return { ...all, width: all.width + side / 2, height: all.height + side / 2 };
    },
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
