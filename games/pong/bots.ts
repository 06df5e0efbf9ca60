import { clamp, type Frame, type Game, noise } from '../../spg/game/index.js';
import { type Ball, readBalls } from './balls.js';
import { BAT, betweenWalls, CONTACT_X, courtOf, PICTURE, sideOf } from './court.js';

/** How far off a guess may be, for each unit of the ball's speed. Every rally ends, since the ball gets faster. */
const ERROR_PER_SPEED = 7;
const SERVE_CHANCE = 0.03;

/** Where a bot or the CPU wants its paddle. It follows the ball, and makes out where that will arrive as it nears. */
export function wantedY(seed: number, paddle: number, ball: Ball): number {
  const whim = 2 * noise(seed, paddle, ball.points, ball.rally) - 1;
  if (ball.serveIn > 0) return 3 * BAT.halfHeight * whim;
  const side = sideOf(paddle);
  if (ball.vx * side <= 0) return ball.y / 3;
  const distance = Math.max(0, CONTACT_X - ball.x * side);
  const speed = Math.abs(ball.vx);
  const guess = betweenWalls(ball.y + (ball.vy * distance) / speed) + ERROR_PER_SPEED * speed * whim;
  const sureness = clamp(2 - distance / CONTACT_X, 0, 1);
  return sureness * guess + ((1 - sureness) * ball.y) / 3;
}

export function bots(seed: number, frame: Frame): ReturnType<Game['bots']> {
  const balls = new Map(readBalls(frame).map((ball) => [ball.court, ball]));
  return (player, tick) => {
    const ball = balls.get(courtOf(player));
    if (!ball) return [0, 0, 0, 0];
    const aim = clamp(wantedY(seed, player, ball) / PICTURE.halfHeight, -1, 1);
    const isServing = ball.serveIn > 0 && ball.x * sideOf(player) > 0;
    return [aim, isServing && noise(seed, player, tick, -1) < SERVE_CHANCE ? 1 : 0, 0, 0];
  };
}
