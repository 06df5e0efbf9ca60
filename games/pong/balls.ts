import { columnsByName, findTable, type Frame, type Table, toColumns } from '../../spg/game/index.js';
import { centreOf, CONTACT_X, courtOf, sideOf } from './court.js';

/** A serve goes by itself after this long. */
export const SERVE_TICKS = 120;

/** In the table, `x` and `y` are on the map. Here they are from the centre of the ball's court. */
export interface Ball {
  court: number;
  x: number;
  y: number;
  vx: number;
  vy: number;
  /** Above 0 while it lies on the paddle that is to serve. */
  serveIn: number;
  /** Hits since the serve. */
  rally: number;
  /** Points played on this court. */
  points: number;
}

type Field = Exclude<keyof Ball, 'court'>;

export function readBalls(frame: Frame): Ball[] {
  const table = findTable(frame, 'ball');
  const { x, y, vx, vy, serveIn, rally, points } = columnsByName<Field>(table);
  return Array.from(table.ids, (court, row) => {
    const centre = centreOf(court);
    return {
      court,
      x: x[row]! - centre.x,
      y: y[row]! - centre.y,
      vx: vx[row]!,
      vy: vy[row]!,
      serveIn: serveIn[row]!,
      rally: rally[row]!,
      points: points[row]!,
    };
  });
}

export function ballTable(balls: Ball[]): Table {
  const each = (value: (ball: Ball) => number): Float32Array => new Float32Array(balls.map(value));
  const columns = toColumns({
    x: each(({ court, x }) => centreOf(court).x + x),
    y: each(({ court, y }) => centreOf(court).y + y),
    vx: each(({ vx }) => vx),
    vy: each(({ vy }) => vy),
    serveIn: each(({ serveIn }) => serveIn),
    rally: each(({ rally }) => rally),
    points: each(({ points }) => points),
  });
  return { name: 'ball', ids: new Uint32Array(balls.map(({ court }) => court)), columns };
}

/** A ball for this paddle to serve. */
export function newBall(paddle: number, y: number, points: number): Ball {
  const x = sideOf(paddle) * CONTACT_X;
  return { court: courtOf(paddle), x, y, vx: 0, vy: 0, serveIn: SERVE_TICKS, rally: 0, points };
}
