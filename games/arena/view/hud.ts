import { type Camera, clamp, columnsByName, type Pen, rowOf, type Scene } from '../../../spg/game/index.js';
import { actorsOf, FULL_HEALTH, LAYOUT } from '../layout.js';
import { SCOREBOARD, scoreboard } from '../visibility.js';
import { ROUND_TICKS, type World } from '../world.js';
import { box, colourOf, COLOURS, disc, font, nameOf, recent } from './paint.js';

const PADDING = 12;
const LINE_HEIGHT = 19;
const MINIMAP_SIZE = 104;
/** How long each effect lasts. */
const EFFECT_TICKS = { feed: 280, hurt: 20, streak: 280, cheer: 80 };
const CHEERS = ['', 'Got one!', 'Double!', 'Triple!', 'Unstoppable!'];

function drawText(
  pen: Pen,
  words: string,
  x: number,
  y: number,
  colour: string,
  align: string,
  maxWidth = 600,
): void {
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.fillText(words, x, y, maxWidth);
}

function drawScores(pen: Pen, world: World, scene: Scene): void {
  const { frame, player } = scene;
  // Offline and in lockstep, no server sends a scoreboard, but the frame is whole.
  const board = frame.objects.find(({ name }) => name === SCOREBOARD) ?? scoreboard(world, frame)(player);
  const { rank, score } = columnsByName<'rank' | 'score'>(board);
  const rows = [...board.ids.keys()].sort((a, b) => rank[a]! - rank[b]!);
  box(pen, [PADDING, PADDING, 170, LINE_HEIGHT * rows.length + 12], COLOURS.panel, 0.65);
  rows.forEach((row, at) => {
    const id = board.ids[row]!;
    const y = PADDING + 16 + LINE_HEIGHT * at;
    drawText(pen, String(rank[row]), PADDING + 24, y, COLOURS.faint, 'right', 20);
    drawText(pen, nameOf(scene, id), PADDING + 32, y, colourOf(scene, id), 'left', 100);
    drawText(pen, String(score[row]), PADDING + 160, y, COLOURS.text, 'right');
  });
}

function drawKillFeed(pen: Pen, scene: Scene, width: number): void {
  recent(scene, 'eliminate', EFFECT_TICKS.feed)
    .slice(-4)
    .forEach(({ source, destination, progress }, at) => {
      const victim = nameOf(scene, destination);
      const words =
        source === destination ? `${victim} strayed outside` : `${nameOf(scene, source)} got ${victim}`;
      pen.globalAlpha = Math.min(1, 4 * (1 - progress));
      drawText(
        pen,
        words,
        width - PADDING,
        PADDING + 12 + LINE_HEIGHT * at,
        colourOf(scene, source),
        'right',
        240,
      );
    });
  pen.globalAlpha = 1;
}

/** Lights up the part of the minimap whose actors are known, so that the rest does not pass for empty. */
function drawKnownArea(pen: Pen, { size }: World, area: Camera, left: number, top: number): void {
  const toMinimap = (at: number): number => (MINIMAP_SIZE * clamp(at, 0, size)) / size;
  const x = toMinimap(area.x - area.width / 2);
  const y = toMinimap(area.y - area.height / 2);
  const width = toMinimap(area.x + area.width / 2) - x;
  const height = toMinimap(area.y + area.height / 2) - y;
  box(pen, [left + x, top + y, width, height], COLOURS.wall, 0.7);
}

function drawMinimap(pen: Pen, world: World, scene: Scene, left: number, top: number): void {
  const { x, y, alive } = actorsOf(scene.frame);
  const scale = MINIMAP_SIZE / world.size;
  const radius = scale * world.zoneRadius(scene.frame.tick);
  box(pen, [left, top, MINIMAP_SIZE, MINIMAP_SIZE], COLOURS.panel, 0.7);
  if (scene.area) drawKnownArea(pen, world, scene.area, left, top);
  pen.strokeStyle = COLOURS.danger;
  pen.lineWidth = 1;
  // While the circle reaches past the map's sides, only its arcs in the corners are drawn.
  const hidden = Math.acos(Math.min(1, MINIMAP_SIZE / 2 / radius));
  for (let corner = 0; corner < 4 && hidden < Math.PI / 4; corner++) {
    pen.beginPath();
    const from = (corner * Math.PI) / 2;
    pen.arc(
      left + MINIMAP_SIZE / 2,
      top + MINIMAP_SIZE / 2,
      radius,
      from + hidden,
      from + Math.PI / 2 - hidden,
    );
    pen.stroke();
  }
  scene.frame.actors.ids.forEach((id, row) => {
    const size = id === scene.player ? 3.5 : 2;
    if (alive[row]) disc(pen, left + scale * x[row]!, top + scale * y[row]!, size, colourOf(scene, id));
  });
}

/** The one thing that the player most needs to know, if any. */
function headline(scene: Scene, row: number): [words: string, colour: string] {
  const { alive, respawnIn, margin } = actorsOf(scene.frame);
  if (!alive[row]) return [`Back in ${(respawnIn[row]! / LAYOUT.tickRate).toFixed(1)}`, COLOURS.text];
  if (margin[row]! < 0) return ['Get back inside the circle', COLOURS.danger];
  const streak = recent(scene, 'eliminate', EFFECT_TICKS.streak).filter(
    ({ source, destination }) => source === scene.player && destination !== source,
  );
  const isFresh = streak.some(({ progress }) => progress < EFFECT_TICKS.cheer / EFFECT_TICKS.streak);
  return [isFresh ? CHEERS[Math.min(streak.length, CHEERS.length - 1)]! : '', COLOURS.own];
}

export function drawHud(pen: Pen, world: World, scene: Scene, width: number, height: number): void {
  const { frame, player } = scene;
  const row = rowOf(frame.actors.ids, player);
  const hurt = recent(scene, 'hit', EFFECT_TICKS.hurt).findLast(({ destination }) => destination === player);
  if (hurt)
    box(
      pen,
      [-PADDING, -PADDING, width + 2 * PADDING, height + 2 * PADDING],
      COLOURS.danger,
      0.14 * (1 - hurt.progress),
    );
  pen.font = font(13);
  pen.textBaseline = 'middle';
  drawScores(pen, world, scene);
  drawKillFeed(pen, scene, width);
  drawMinimap(pen, world, scene, width - PADDING - MINIMAP_SIZE, height - PADDING - MINIMAP_SIZE);
  const health = actorsOf(frame).health[row]! / FULL_HEALTH;
  box(pen, [width / 2 - 103, height - PADDING - 16, 206, 16], COLOURS.panel, 0.75);
  box(
    pen,
    [width / 2 - 100, height - PADDING - 13, 200 * health, 10],
    health < 0.35 ? COLOURS.danger : COLOURS.own,
  );
  const seconds = Math.ceil((ROUND_TICKS - (Math.max(0, frame.tick) % ROUND_TICKS)) / LAYOUT.tickRate);
  drawText(
    pen,
    `The circle opens in ${seconds} s`,
    width / 2,
    height - PADDING - 28,
    COLOURS.faint,
    'center',
  );
  const [words, colour] = headline(scene, row);
  pen.font = font(26, 700);
  drawText(pen, words, width / 2, height / 4, colour, 'center');
}
