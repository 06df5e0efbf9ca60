import type { Camera, Pen } from '../../../spg/game/index.js';
import type { Wall } from '../map.generated.js';
import type { World } from '../world.js';
import { box, COLOURS } from './paint.js';

const GRID_SPACING = 50;

export function isVisible(visible: Camera, x: number, y: number, reach: number): boolean {
  return (
    Math.abs(x - visible.x) < visible.width / 2 + reach &&
    Math.abs(y - visible.y) < visible.height / 2 + reach
  );
}

export function drawGround(pen: Pen, { size }: World, walls: Wall[], visible: Camera): void {
  const left = Math.max(0, visible.x - visible.width / 2);
  const top = Math.max(0, visible.y - visible.height / 2);
  const right = Math.min(size, visible.x + visible.width / 2);
  const bottom = Math.min(size, visible.y + visible.height / 2);
  pen.fillStyle = COLOURS.floor;
  pen.fillRect(left, top, right - left, bottom - top);
  pen.fillStyle = COLOURS.grid;
  for (let x = Math.ceil(left / GRID_SPACING) * GRID_SPACING; x < right; x += GRID_SPACING)
    pen.fillRect(x - 0.75, top, 1.5, bottom - top);
  for (let y = Math.ceil(top / GRID_SPACING) * GRID_SPACING; y < bottom; y += GRID_SPACING)
    pen.fillRect(left, y - 0.75, right - left, 1.5);
  pen.strokeStyle = COLOURS.edge;
  pen.lineWidth = 4;
  pen.beginPath();
  pen.rect(-2, -2, size + 4, size + 4);
  pen.stroke();
  pen.lineWidth = 2;
  for (const { x, y, width, height } of walls) {
    if (!isVisible(visible, x, y, Math.max(width, height) + 10)) continue;
    box(pen, [x + 5, y + 7, width, height], COLOURS.panel, 0.55);
    box(pen, [x, y, width, height], COLOURS.wall);
    pen.stroke();
  }
}

/** Tints all that lies outside the play area. */
export function drawZone(pen: Pen, world: World, tick: number, visible: Camera): void {
  const { centre } = world;
  const radius = world.zoneRadius(tick);
  const far = world.size + visible.width + visible.height;
  pen.fillStyle = COLOURS.danger;
  pen.strokeStyle = COLOURS.danger;
  pen.lineWidth = 3;
  pen.globalAlpha = 0.16;
  pen.beginPath();
  pen.rect(centre - far, centre - far, 2 * far, 2 * far);
  pen.arc(centre, centre, radius, 2 * Math.PI, 0, true);
  pen.fill();
  pen.globalAlpha = 0.7 + 0.25 * Math.sin(tick / 12);
  pen.beginPath();
  pen.arc(centre, centre, radius, 0, 2 * Math.PI);
  pen.stroke();
  pen.globalAlpha = 1;
}
