import {
  clamp,
  type EngineResult,
  type Frame,
  noise,
  type Operation,
  packOperations,
  rowOf,
  unpackOperations,
} from '../../spg/game/index.js';
import { type Ball, ballTable, readBalls } from './balls.js';
import {
  BALL_RADIUS,
  BALL_RANGE,
  betweenWalls,
  centreOf,
  CONTACT_X,
  courtOf,
  PADDLE_BODY,
  PADDLE_RANGE,
  paddleAt,
} from './court.js';
import { paddlesOf } from './layout.js';

/** The ball's speed along the court. Each hit adds `gain`. */
const SPEED = { serve: 6, gain: 0.5, top: 16 };
/** A ball leaves a paddle's very end at this slope, and its middle at 0. */
const MAX_SLOPE = 0.9;
/** The share of a paddle's velocity that the ball takes on. */
const DRAG = 0.15;
const REACH = PADDLE_BODY.halfHeight + BALL_RADIUS;

export type HitParam = 'y' | 'speed';

function launch(ball: Ball, direction: number, speed: number, slope: number, paddleVy: number): void {
  ball.vx = direction * speed;
  ball.vy = speed * slope + DRAG * paddleVy;
}

/** Moves a ball through one tick. Returns where it crossed the line of the paddle ahead, if it did. */
function moveBall(ball: Ball): number | undefined {
  const ticksToLine = (Math.sign(ball.vx) * CONTACT_X - ball.x) / ball.vx;
  const crossing =
    ticksToLine >= 0 && ticksToLine <= 1 ? betweenWalls(ball.y + ball.vy * ticksToLine) : undefined;
  ball.x += ball.vx;
  ball.y += ball.vy;
  if (Math.abs(ball.y) > BALL_RANGE) {
    ball.y = betweenWalls(ball.y);
    ball.vy = -ball.vy;
  }
  return crossing;
}

/** PE: moves the paddles and the balls. A paddle that is not in the frame hits nothing. */
export function physics(seed: number, frame: Frame): EngineResult {
  const { ids } = frame.actors;
  const before = paddlesOf(frame);
  const y = before.y.map((from, row) => {
    const middle = centreOf(courtOf(ids[row]!)).y;
    const move = clamp(before.drive[row]!, -PADDLE_BODY.topSpeed, PADDLE_BODY.topSpeed);
    return clamp(from + move, middle - PADDLE_RANGE, middle + PADDLE_RANGE);
  });
  const vy = y.map((to, row) => to - before.y[row]!);
  const servers = new Set(unpackOperations(frame, 'serve').map(({ source }) => source));
  const hits: Operation<HitParam>[] = [];

  const balls = readBalls(frame);
  for (const ball of balls) {
    const side = Math.sign(ball.serveIn > 0 ? ball.x : ball.vx);
    const paddle = paddleAt(ball.court, side);
    const row = rowOf(ids, paddle);
    const paddleY = row < 0 ? undefined : y[row]! - centreOf(ball.court).y;
    if (ball.serveIn > 0) {
      ball.y = paddleY ?? ball.y;
      ball.serveIn = servers.has(paddle) ? 0 : ball.serveIn - 1;
      const slope = MAX_SLOPE * (noise(seed, ball.court, ball.points, -2) - 0.5);
      if (ball.serveIn === 0) launch(ball, -side, SPEED.serve, slope, vy[row] ?? 0);
      continue;
    }
    const crossing = moveBall(ball);
    if (crossing === undefined || paddleY === undefined || Math.abs(crossing - paddleY) > REACH) continue;
    const speed = Math.min(SPEED.top, Math.abs(ball.vx) + SPEED.gain);
    launch(ball, -side, speed, (MAX_SLOPE * (crossing - paddleY)) / REACH, vy[row]!);
    ball.x = side * CONTACT_X;
    ball.y = crossing;
    ball.rally++;
    hits.push({ source: paddle, destination: paddle, params: { y: crossing, speed: speed / SPEED.top } });
  }
  return { columns: { y, vy }, objects: [ballTable(balls)], operations: packOperations('hit', hits) };
}
