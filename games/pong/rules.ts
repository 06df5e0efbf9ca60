import {
  type EngineResult,
  type Frame,
  type Operation,
  packOperations,
  rowOf,
  unpackOperations,
} from '../../spg/game/index.js';
import { ballTable, newBall, readBalls } from './balls.js';
import { centreOf, COURT, opponentOf, paddleAt, WINNING_SCORE } from './court.js';
import { paddlesOf } from './layout.js';
import type { HitParam } from './physics.js';

/** RE: a ball that is out gives a point, and whoever missed it serves. It also turns hits into rumble. */
export function rules(players: number, frame: Frame): EngineResult {
  const { ids } = frame.actors;
  const before = paddlesOf(frame);
  const score = before.score.slice();
  const wins = before.wins.slice();
  const points: Operation<'y'>[] = [];
  const games: Operation<never>[] = [];

  const balls = readBalls(frame).map((ball) => {
    if (Math.abs(ball.x) <= COURT.halfWidth) return ball;
    const loser = paddleAt(ball.court, ball.x);
    const winner = opponentOf(loser);
    const loserRow = rowOf(ids, loser);
    const winnerRow = rowOf(ids, winner);
    points.push({ source: winner, destination: loser, params: { y: ball.y } });
    if (winnerRow >= 0 && ++score[winnerRow]! >= WINNING_SCORE) {
      games.push({ source: winner, destination: loser, params: {} });
      wins[winnerRow]!++;
      score[winnerRow] = 0;
      if (loserRow >= 0) score[loserRow] = 0;
    }
    return newBall(loser, loserRow < 0 ? 0 : before.y[loserRow]! - centreOf(ball.court).y, ball.points + 1);
  });
  const rumbles = unpackOperations<HitParam>(frame, 'hit')
    .filter(({ source }) => source < players)
    .map(({ source, params }) => ({ source, destination: source, params: { strength: params.speed } }));
  return {
    columns: { score, wins },
    objects: [ballTable(balls)],
    operations: [
      ...packOperations('rumble', rumbles),
      ...packOperations('point', points),
      ...packOperations('win', games),
    ],
  };
}
