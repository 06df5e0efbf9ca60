import { clamp, type Frame, type Game, noise } from '../../spg/game/index.js';
import { type Ball, readBalls } from './balls.js';
import { betweenWalls, CONTACT_X, courtOf, PADDLE_BODY, sideOf, VIEWPORT } from './court.js';

/**
 * How far off a bot's estimate may be, for each unit of the ball's speed. Every rally ends, since the ball gets faster.
 */
const ERROR_PER_SPEED = 7;
const SERVE_CHANCE = 0.03;

/** Where a bot or the CPU wants its paddle. As the ball nears, it moves to where it expects the ball to arrive. */
export function targetY(seed: number, paddle: number, ball: Ball): number {
  // The bias lies between -1 and 1, and is drawn anew after each hit.
  const bias = 2 * noise(seed, paddle, ball.points, ball.rally) - 1;
  if (ball.serveIn > 0) return 3 * PADDLE_BODY.halfHeight * bias;
  const side = sideOf(paddle);
  if (ball.vx * side <= 0) return ball.y / 3;
  const distance = Math.max(0, CONTACT_X - ball.x * side);
  const speed = Math.abs(ball.vx);
  const estimate = betweenWalls(ball.y + (ball.vy * distance) / speed) + ERROR_PER_SPEED * speed * bias;
  const confidence = clamp(2 - distance / CONTACT_X, 0, 1);
  return confidence * estimate + ((1 - confidence) * ball.y) / 3;
}

export function bots(seed: number, frame: Frame): ReturnType<Game['bots']> {
  const balls = new Map(readBalls(frame).map((ball) => [ball.court, ball]));
  return (player, tick) => {
    const ball = balls.get(courtOf(player));
    if (!ball) return [0, 0, 0, 0];
    const aim = clamp(targetY(seed, player, ball) / VIEWPORT.halfHeight, -1, 1);
    const isServing = ball.serveIn > 0 && ball.x * sideOf(player) > 0;
    return [aim, isServing && noise(seed, player, tick, -1) < SERVE_CHANCE ? 1 : 0, 0, 0];
  };
}
