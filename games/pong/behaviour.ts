import {
  clamp,
  type EngineResult,
  type Frame,
  type MatchOptions,
  matchRows,
  type Operation,
  packOperations,
} from '../../spg/game/index.js';
import { readBalls, SERVE_TICKS } from './balls.js';
import { targetY } from './bots.js';
import { centreOf, courtOf, PADDLE_BODY, PADDLE_RANGE, sideOf, VIEWPORT } from './court.js';
import { inputsOf, paddlesOf } from './layout.js';

const CPU_SPEED = 6;
const KEY_SPEED = 9;
/**
 * A held key moves the velocity this share of the way to `KEY_SPEED` each tick, so that a tap moves the paddle a
 * little.
 */
const KEY_RESPONSE = 0.3;
/** An aim beyond this takes over from the keys. A stick at rest stays below it. */
const AIM_THRESHOLD = 0.2;
/** After a point, nobody can serve for this long. */
const PAUSE_TICKS = 40;

function velocityTowards(target: number, y: number, topSpeed: number): number {
  return clamp(clamp(target, -PADDLE_RANGE, PADDLE_RANGE) - y, -topSpeed, topSpeed);
}

/** BE: turns each player's input, or the CPU's choice, into the velocity that is asked for, and into serves. */
export function behaviour({ players, seed }: MatchOptions, frame: Frame): EngineResult {
  const { ids } = frame.actors;
  const paddles = paddlesOf(frame);
  const { aim, serve, up, down } = inputsOf(frame);
  const balls = new Map(readBalls(frame).map((ball) => [ball.court, ball]));
  const drive = new Float32Array(ids.length);
  const usesKeys = paddles.usesKeys.slice();
  const serves: Operation<never>[] = [];

  matchRows(ids, frame.inputs.ids).forEach((input, row) => {
    const id = ids[row]!;
    const ball = balls.get(courtOf(id));
    const y = paddles.y[row]! - centreOf(courtOf(id)).y;
    if (id >= players && ball) drive[row] = velocityTowards(targetY(seed, id, ball), y, CPU_SPEED);
    if (input < 0) return;
    const key = down[input]! - up[input]!;
    if (key !== 0) usesKeys[row] = 1;
    else if (Math.abs(aim[input]!) > AIM_THRESHOLD) usesKeys[row] = 0;
    const vy = paddles.vy[row]!;
    if (usesKeys[row] === 0)
      drive[row] = velocityTowards(aim[input]! * VIEWPORT.halfHeight, y, PADDLE_BODY.topSpeed);
    else if (key !== 0) drive[row] = vy + (key * KEY_SPEED - vy) * KEY_RESPONSE;
    const canServe =
      ball && ball.x * sideOf(id) > 0 && ball.serveIn > 0 && ball.serveIn <= SERVE_TICKS - PAUSE_TICKS;
    if (canServe && serve[input] === 1) serves.push({ source: id, destination: id, params: {} });
  });
  return { columns: { drive, usesKeys }, operations: packOperations('serve', serves) };
}
