// Draws the actors, their shots, and the effects of hits and eliminations.
import { type Camera, noise, type Pen, type Scene } from '../../../spg/game/index.js';
import {
  type Actors,
  actorsOf,
  FULL_HEALTH,
  RADIUS,
  RESPAWN_TICKS,
  SHOT_RADIUS,
  SHOT_TICKS,
} from '../layout.js';
import { readShots } from '../objects.js';
import { isVisible } from './ground.js';
import { box, colourOf, COLOURS, disc, font, nameOf, recent } from './paint.js';

/** These outlines are pairs of x and y, in actor radii, pointing right. */
const SHIP = [1.25, 0, -0.85, 0.9, -0.4, 0, -0.85, -0.9];
const DRONE = [1.1, 0, 0.45, 0.85, -0.55, 0.85, -1, 0, -0.55, -0.85, 0.45, -0.85];
/** How long each effect lasts. */
const EFFECT_TICKS = { sparks: 18, flash: 8, blast: 45, point: 60 };
const TRAIL_TICKS = 3;

function line(pen: Pen, x: number, y: number, dx: number, dy: number): void {
  pen.moveTo(x, y);
  pen.lineTo(x + dx, y + dy);
}

function drawSparks(pen: Pen, x: number, y: number, colour: string, progress: number, reach: number): void {
  const eased = 1 - (1 - progress) ** 3;
  pen.strokeStyle = colour;
  pen.lineWidth = 1 + reach / 30;
  pen.globalAlpha = 1 - progress;
  pen.beginPath();
  for (let spark = 0; spark < reach / 3; spark++) {
    const angle = 2 * Math.PI * noise(Math.round(x), Math.round(y), spark, 0);
    const away = reach * eased * (0.4 + 0.6 * noise(Math.round(x), Math.round(y), spark, 1));
    const dx = Math.cos(angle);
    const dy = Math.sin(angle);
    line(pen, x + dx * away, y + dy * away, 9 * dx * (1 - progress), 9 * dy * (1 - progress));
  }
  pen.stroke();
  pen.globalAlpha = 1;
}

function drawBody(pen: Pen, actors: Actors, row: number, colour: string, flicker: number): void {
  const x = actors.x[row]!;
  const y = actors.y[row]!;
  const thrustX = actors.thrustX[row]!;
  const thrustY = actors.thrustY[row]!;
  for (const puff of [1, 2, 3]) {
    const back = RADIUS * (0.3 + 0.45 * puff) * (0.9 + 0.25 * flicker);
    disc(pen, x - thrustX * back, y - thrustY * back, 6.5 - 1.5 * puff, '#fde68a', 0.7 - 0.18 * puff);
  }
  disc(pen, x, y, 1.5 * RADIUS, colour, 0.13);
  pen.save();
  pen.translate(x, y);
  pen.rotate(Math.atan2(actors.aimY[row]!, actors.aimX[row]!));
  const shape = actors.isCpu[row] ? DRONE : SHIP;
  pen.beginPath();
  for (let at = 0; at < shape.length; at += 2) pen.lineTo(RADIUS * shape[at]!, RADIUS * shape[at + 1]!);
  pen.closePath();
  pen.fillStyle = colour;
  pen.strokeStyle = COLOURS.panel;
  pen.lineWidth = 1.5;
  pen.fill();
  pen.stroke();
  disc(pen, 0.25 * RADIUS, 0, 3, COLOURS.panel, 0.8);
  pen.restore();
}

function drawNameplate(pen: Pen, name: string, x: number, y: number, health: number, colour: string): void {
  const top = y - 2 * RADIUS;
  box(pen, [x - 16, top, 32, 4], COLOURS.panel, 0.8);
  box(pen, [x - 16, top, 32 * Math.max(0, health), 4], health < 0.35 ? COLOURS.danger : colour);
  pen.fillStyle = COLOURS.text;
  pen.font = font(11, 500);
  pen.fillText(name, x, top - 9, 140);
}

function drawShots(pen: Pen, scene: Scene, visible: Camera): void {
  for (const { x, y, vx, vy, owner, ticksLeft } of readShots(scene.frame)) {
    if (!isVisible(visible, x, y, 50)) continue;
    const back = Math.min(TRAIL_TICKS, SHOT_TICKS - ticksLeft);
    pen.strokeStyle = colourOf(scene, owner);
    pen.lineWidth = 1.6 * SHOT_RADIUS;
    pen.globalAlpha = 0.6;
    pen.beginPath();
    line(pen, x, y, -back * vx, -back * vy);
    pen.stroke();
    disc(pen, x, y, SHOT_RADIUS, '#ffffff');
  }
}

export function drawFighters(pen: Pen, scene: Scene, visible: Camera): void {
  const { frame, player } = scene;
  const actors = actorsOf(frame);
  const hits = recent<'x' | 'y'>(scene, 'hit', EFFECT_TICKS.sparks);
  const scored = recent(scene, 'eliminate', EFFECT_TICKS.point).filter(({ source }) => source === player);
  pen.lineCap = 'round';
  pen.lineJoin = 'round';
  pen.textAlign = 'center';
  pen.textBaseline = 'middle';
  drawShots(pen, scene, visible);
  frame.actors.ids.forEach((id, row) => {
    const x = actors.x[row]!;
    const y = actors.y[row]!;
    const colour = colourOf(scene, id);
    if (!isVisible(visible, x, y, 100)) return;
    if (actors.alive[row]) {
      const isHit = hits.some(
        (hit) => hit.destination === id && hit.progress < EFFECT_TICKS.flash / EFFECT_TICKS.sparks,
      );
      drawBody(pen, actors, row, isHit ? '#ffffff' : colour, noise(0, id, frame.tick >> 1, 0));
      const name = actors.isCpu[row] ? '' : nameOf(scene, id);
      return drawNameplate(pen, name, x, y, actors.health[row]! / FULL_HEALTH, colour);
    }
    const blast = Math.max(0, RESPAWN_TICKS - actors.respawnIn[row]!) / EFFECT_TICKS.blast;
    if (blast < 1) {
      disc(pen, x, y, 70 * Math.sqrt(blast), colour, 0.35 * (1 - blast));
      drawSparks(pen, x, y, colour, blast, 90);
    }
    const point = scored.find(({ destination }) => destination === id);
    if (!point) return;
    pen.fillStyle = COLOURS.text;
    pen.font = font(24, 700);
    pen.globalAlpha = 1 - point.progress ** 2;
    pen.fillText(id === player ? '-1' : '+1', x, y - 50 * point.progress);
    pen.globalAlpha = 1;
  });
  for (const { source, params, progress } of hits)
    drawSparks(pen, params.x, params.y, colourOf(scene, source), progress, 28);
}
