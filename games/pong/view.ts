import { type Pen, rowOf, type Scene, unpackOperations, type View } from '../../spg/game/index.js';
import { type Ball, readBalls, SERVE_TICKS } from './balls.js';
import {
  BALL_RADIUS,
  betweenWalls,
  centreOf,
  CONTACT_X,
  COURT,
  courtOf,
  PADDLE_BODY,
  paddleAt,
  sideOf,
  VIEWPORT,
  WINNING_SCORE,
} from './court.js';
import { paddlesOf } from './layout.js';

const COLOURS = { floor: '#101936', line: '#2c3b6b', wall: '#8fa3d9', text: '#e2e8f0', faint: '#8492b8' };
const TRAIL_STEPS = 24;
const TRAIL_TICKS = 8;
const SPARKS = 14;
/** How many ticks each effect lasts. */
const EFFECT_TICKS = { hit: 22, point: 45, win: 150 };

function colourOf(paddle: number): string {
  return sideOf(paddle) < 0 ? '#22d3ee' : '#fb7185';
}

function drawText(pen: Pen, text: string, x: number, y: number, size: number, align = 'center'): void {
  pen.font = `bold ${size}px system-ui, sans-serif`;
  pen.textAlign = align;
  pen.textBaseline = 'middle';
  pen.fillText(text, x, y, 300);
}

function disc(pen: Pen, x: number, y: number, radius: number, alpha: number): void {
  pen.globalAlpha = alpha;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function bar(pen: Pen, x: number, y: number, halfWidth: number, halfHeight: number, alpha: number): void {
  pen.globalAlpha = alpha;
  pen.beginPath();
  pen.roundRect(
    x - halfWidth,
    y - halfHeight,
    2 * halfWidth,
    2 * halfHeight,
    Math.min(halfWidth, halfHeight),
  );
  pen.fill();
}

/** The operations of one method on the viewer's court, each with the share of its effect's time that has passed. */
function recent(
  { events, player }: Scene,
  method: keyof typeof EFFECT_TICKS,
): { source: number; y: number; progress: number }[] {
  return events
    .filter(({ ageTicks }) => ageTicks < EFFECT_TICKS[method])
    .flatMap((event) =>
      unpackOperations<'y'>(event, method)
        .filter(({ source }) => courtOf(source) === courtOf(player))
        .map(({ source, params }) => ({
          source,
          y: params.y,
          progress: Math.max(0, event.ageTicks) / EFFECT_TICKS[method],
        })),
    );
}

function drawCourt(pen: Pen): void {
  const { halfWidth, halfHeight } = COURT;
  pen.fillStyle = COLOURS.floor;
  pen.fillRect(-halfWidth, -halfHeight, 2 * halfWidth, 2 * halfHeight);
  for (const side of [-1, 1]) {
    pen.fillStyle = colourOf(paddleAt(0, side));
    pen.globalAlpha = 0.007;
    for (let depth = 5; depth <= 150; depth += 5)
      pen.fillRect(side < 0 ? -halfWidth : halfWidth - depth, -halfHeight, depth, 2 * halfHeight);
    pen.fillStyle = COLOURS.wall;
    bar(pen, 0, side * (halfHeight + 2), halfWidth, 2, 1);
  }
  pen.fillStyle = pen.strokeStyle = COLOURS.line;
  for (let dash = -8; dash <= 8; dash++) if (Math.abs(dash) > 2) bar(pen, 0, dash * 26, 1.5, 7, 1);
  pen.lineWidth = 3;
  pen.beginPath();
  pen.arc(0, 0, 58, 0, 2 * Math.PI);
  pen.stroke();
}

function drawSide(pen: Pen, { frame, player }: Scene, paddle: number, name: string): void {
  const row = rowOf(frame.actors.ids, paddle);
  if (row < 0) return;
  const { y, score, wins } = paddlesOf(frame);
  const side = sideOf(paddle);
  const [outer, inner] = side < 0 ? ['left', 'right'] : ['right', 'left'];
  const header = -(COURT.halfHeight + VIEWPORT.halfHeight) / 2 - 1;
  pen.fillStyle = colourOf(paddle);
  pen.globalAlpha = 0.3;
  drawText(pen, String(score[row]), side * 130, -140, 120);
  pen.globalAlpha = 1;
  drawText(pen, paddle === player ? `${name} (you)` : name, side * COURT.halfWidth, header, 18, outer);
  for (let point = 0; point < WINNING_SCORE; point++)
    disc(pen, side * (20 + 15 * point), header, 4.5, point < score[row]! ? 1 : 0.2);
  const at = y[row]! - centreOf(courtOf(paddle)).y;
  for (let glow = 2; glow <= 12; glow += 2)
    bar(pen, side * PADDLE_BODY.x, at, PADDLE_BODY.halfWidth + glow, PADDLE_BODY.halfHeight + glow, 0.05);
  bar(pen, side * PADDLE_BODY.x, at, PADDLE_BODY.halfWidth, PADDLE_BODY.halfHeight, 1);
  pen.fillStyle = '#ffffff';
  bar(pen, side * PADDLE_BODY.x, at, 2, PADDLE_BODY.halfHeight - 7, paddle === player ? 0.9 : 0.3);
  pen.fillStyle = COLOURS.faint;
  pen.globalAlpha = 1;
  if (wins[row]! > 0) drawText(pen, `${wins[row]} won`, side * 20, -header, 14, inner);
}

function drawBall(pen: Pen, { court, x, y, vx, vy, serveIn, rally }: Ball): void {
  pen.fillStyle = pen.strokeStyle = colourOf(paddleAt(court, serveIn > 0 ? x : -vx));
  for (let step = 1; serveIn === 0 && step <= TRAIL_STEPS; step++) {
    const share = step / TRAIL_STEPS;
    const ticks = share * TRAIL_TICKS;
    // The trail begins at the paddle that the ball last left.
    if (-Math.sign(vx) * (x - vx * ticks) > CONTACT_X) break;
    disc(
      pen,
      x - vx * ticks,
      betweenWalls(y - vy * ticks),
      BALL_RADIUS * (1 - 0.7 * share),
      0.22 * (1 - share),
    );
  }
  for (let glow = 2; glow <= 12; glow += 2) disc(pen, x, y, BALL_RADIUS + glow, 0.05);
  pen.fillStyle = '#ffffff';
  disc(pen, x, y, BALL_RADIUS, 1);
  if (serveIn > 0) {
    pen.lineWidth = 2;
    pen.beginPath();
    pen.arc(x, y, BALL_RADIUS + 6, -Math.PI / 2, 2 * Math.PI * (serveIn / SERVE_TICKS - 0.25));
    pen.stroke();
  }
  pen.fillStyle = COLOURS.faint;
  pen.globalAlpha = 0.6;
  if (rally > 1) drawText(pen, String(rally), 0, 2, 36);
}

/** A fan of sparks from a point at one end of the court. */
function drawSparks(pen: Pen, x: number, y: number, reach: number, progress: number): void {
  for (let spark = 0; spark < SPARKS; spark++) {
    const angle = ((spark + 0.5) / SPARKS - 0.5) * 2.6;
    const distance = reach * Math.sqrt(progress) * (0.7 + 0.3 * Math.sin(spark * 12.9 + y));
    const across = betweenWalls(y + Math.sin(angle) * distance);
    disc(pen, x - Math.sign(x) * Math.cos(angle) * distance, across, 1 + 2.5 * (1 - progress), 1 - progress);
  }
}

function drawEffects(pen: Pen, scene: Scene, nameOf: (paddle: number) => string): void {
  for (const { source, y, progress } of recent(scene, 'hit')) {
    pen.fillStyle = colourOf(source);
    drawSparks(pen, sideOf(source) * CONTACT_X, y, 70, progress);
  }
  for (const { source, y, progress } of recent(scene, 'point')) {
    const goal = -sideOf(source) * COURT.halfWidth;
    pen.fillStyle = colourOf(source);
    bar(pen, goal, 0, 4, COURT.halfHeight, 1 - progress);
    drawSparks(pen, goal, y, 220, progress);
  }
  for (const { source, progress } of recent(scene, 'win')) {
    const alpha = Math.min(1, 4 * (1 - progress));
    pen.fillStyle = colourOf(source);
    bar(pen, 0, 130, 182, 38, alpha);
    pen.fillStyle = COLOURS.floor;
    bar(pen, 0, 130, 180, 36, alpha);
    pen.fillStyle = COLOURS.text;
    drawText(pen, source === scene.player ? 'You win!' : `${nameOf(source)} wins`, 0, 131, 32);
  }
}

/** Shows the viewer's own court. */
export function pongView(players: number): View {
  return {
    help: `Move your paddle with the mouse, or with up and down. Fire serves. The paddle's ends angle the ball, and the first to ${WINNING_SCORE} wins.`,
    radius: 2 * PADDLE_BODY.halfWidth,
    predicted: ['ball'],
    camera: ({ player }) => ({
      ...centreOf(courtOf(player)),
      width: 2 * VIEWPORT.halfWidth,
      height: 2 * VIEWPORT.halfHeight,
    }),
    draw(pen, scene) {
      const court = courtOf(scene.player);
      const nameOf = (paddle: number): string =>
        paddle >= players ? 'CPU' : scene.names[paddle] || `Player ${paddle}`;
      const { x, y } = centreOf(court);
      pen.save();
      pen.translate(x, y);
      drawCourt(pen);
      for (const paddle of [paddleAt(court, -1), paddleAt(court, 1)])
        drawSide(pen, scene, paddle, nameOf(paddle));
      const ball = readBalls(scene.frame).find((each) => each.court === court);
      if (ball) drawBall(pen, ball);
      drawEffects(pen, scene, nameOf);
      pen.restore();
    },
  };
}
