import { columnsByName, findTable, type Frame, noise, type Table, toColumns } from 'aif-runtime/game';

const GUST_TICKS = 180;

/** The balls, with those in flight pushed up or down. Like any engine, it depends on nothing but its arguments. */
export function blow(frame: Frame, seed: number, gust: number): Table {
  const balls = findTable(frame, 'ball');
  const columns = columnsByName<'vy' | 'serveIn'>(balls);
  const push = gust * (2 * noise(seed, Math.floor(frame.tick / GUST_TICKS)) - 1);
  const vy = columns.vy.map((before, row) => (columns.serveIn[row] === 0 ? before + push : before));
  return { ...balls, columns: toColumns({ ...columns, vy }) };
}
