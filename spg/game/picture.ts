// Draws a game's view on a canvas, for the player's page and for the Virtual Client.
import type { Game } from './game.js';
import type { Layout } from './layout.generated.js';
import { positionColumns } from './layout.js';
import { column } from './messages/frame.js';
import type { Camera, Pen, Scene, View } from './view.js';

const OVERLAY_HEIGHT = 540;
const BACKGROUND = '#0b1020';
/** The fallback view takes its scale from the area in which the actors start, or from this if they share one point. */
const DEFAULT_START_SIZE = 50;
const RADII_ACROSS_START = 20;

/** The centre and the size of the range of some values. */
function spanOf(values: Iterable<number>): { centre: number; size: number } {
  const min = Math.min(...values);
  const max = Math.max(...values);
  return { centre: (min + max) / 2, size: max - min };
}

function boundingBox(xs: Iterable<number>, ys: Iterable<number>): Camera {
  const horizontal = spanOf(xs);
  const vertical = spanOf(ys);
  return { x: horizontal.centre, y: vertical.centre, width: horizontal.size, height: vertical.size };
}

/** The view of a game that has none: a dot for each actor, and for each object that has a position. */
function fallbackView(layout: Layout, game: Game): View {
  const [xColumn = '', yColumn = xColumn] = positionColumns(layout);
  const { columns } = game.initialState();
  const start = boundingBox(columns[xColumn] ?? [0], columns[yColumn] ?? [0]);
  const startSize = Math.max(start.width, start.height) || DEFAULT_START_SIZE;
  const radius = startSize / RADII_ACROSS_START;
  return {
    help: 'This game has no view of its own, so it is shown as dots. Yours is the green one.',
    radius,
    // The camera keeps the start in the picture, so that a lone actor is seen to move.
    camera({ frame }) {
      const box = boundingBox(
        Float32Array.of(start.x, ...column(frame.actors, xColumn)),
        Float32Array.of(start.y, ...column(frame.actors, yColumn)),
      );
      return { ...box, width: box.width + startSize, height: box.height + startSize };
    },
    draw(pen, { frame, player }) {
      for (const table of [frame.actors, ...frame.objects]) {
        if (![xColumn, yColumn].every((axis) => table.columns.some(({ name }) => name === axis))) continue;
        const isActor = table === frame.actors;
        table.ids.forEach((id, row) => {
          pen.fillStyle = isActor && id === player ? '#4ade80' : '#cbd5e1';
          pen.beginPath();
          const size = isActor ? radius : radius / 2;
          pen.arc(column(table, xColumn)[row]!, column(table, yColumn)[row]!, size, 0, 2 * Math.PI);
          pen.fill();
        });
      }
    },
  };
}

export function viewOf(layout: Layout, game: Game): View {
  return game.view ?? fallbackView(layout, game);
}

/** Paints over the parts of `visible` that lie outside `area`. */
function blankOutside(pen: Pen, visible: Camera, area: Camera): void {
  const { width, height } = visible;
  const left = visible.x - width / 2;
  const top = visible.y - height / 2;
  const from = { x: area.x - area.width / 2 - left, y: area.y - area.height / 2 - top };
  const to = { x: area.x + area.width / 2 - left, y: area.y + area.height / 2 - top };
  pen.fillStyle = BACKGROUND;
  pen.globalAlpha = 1;
  if (from.x > 0) pen.fillRect(left, top, from.x, height);
  if (from.y > 0) pen.fillRect(left, top, width, from.y);
  if (to.x < width) pen.fillRect(left + to.x, top, width - to.x, height);
  if (to.y < height) pen.fillRect(left, top + to.y, width, height - to.y);
}

/** Draws a scene on a canvas of this size in pixels. `drawMarks` draws over the map, in map units. */
export function drawPicture(
  pen: Pen,
  view: View,
  scene: Scene,
  { width, height }: { width: number; height: number },
  drawMarks?: () => void,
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
  drawMarks?.();
  if (view.largestPicture) blankOutside(pen, visible, { ...camera, ...view.largestPicture });
  if (scene.area) blankOutside(pen, visible, scene.area);
  pen.restore();
  pen.save();
  pen.scale(height / OVERLAY_HEIGHT, height / OVERLAY_HEIGHT);
  view.overlay?.(pen, scene, (width * OVERLAY_HEIGHT) / height, OVERLAY_HEIGHT);
  pen.restore();
}
