import { columnsByName, findTable, type Frame, type Table, toColumns } from '../../spg/game/index.js';
import { centreOf, CONTACT_X, courtOf, sideOf } from './court.js';

/** The ball is served automatically after this long. */
export const SERVE_TICKS = 120;

/** In the table, `x` and `y` are on the map. Here they are from the centre of the ball's court. */
export interface Ball {
  court: number;
  x: number;
  y: number;
  vx: number;
  vy: number;
  /** The ticks until the automatic serve. It is above 0 while the ball lies on the serving paddle. */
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
  const columnOf = (value: (ball: Ball) => number): Float32Array => new Float32Array(balls.map(value));
  const columns = toColumns({
    x: columnOf(({ court, x }) => centreOf(court).x + x),
    y: columnOf(({ court, y }) => centreOf(court).y + y),
    vx: columnOf(({ vx }) => vx),
    vy: columnOf(({ vy }) => vy),
    serveIn: columnOf(({ serveIn }) => serveIn),
    rally: columnOf(({ rally }) => rally),
    points: columnOf(({ points }) => points),
  });
  return { name: 'ball', ids: new Uint32Array(balls.map(({ court }) => court)), columns };
}

/** A ball for this paddle to serve. */
export function newBall(paddle: number, y: number, points: number): Ball {
  const x = sideOf(paddle) * CONTACT_X;
  return { court: courtOf(paddle), x, y, vx: 0, vy: 0, serveIn: SERVE_TICKS, rally: 0, points };
}
