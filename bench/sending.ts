// Measures dead reckoning's threshold sender on recorded play: the bytes that it sends, against the receiver's error.
import {
  extrapolate,
  type Order,
  type PositionUpdate,
  type Reckoning,
  ThresholdSender,
} from '../netcode/index.js';
import { distance } from '../netcode/vectors.js';
import { columnSpecs } from '../spg/game/columns.js';
import { positionColumns } from '../spg/game/layout.js';
import { openRecording } from '../spg/recordings/open-recording.js';
import { mean, sum } from '../spg/statistics.js';
import { markdownTable, writeResults } from './tables.js';

const THRESHOLDS = [0, 0.05, 0.1, 0.25, 0.5, 1, 2];
const ORDERS: Order[] = [0, 1, 2];
const NUMBER_BYTES = 4;

const folders = process.argv.slice(2);
if (folders.length === 0) {
  process.stderr.write('Usage: npm run bench:sending -- RECORDING...\n');
  process.exit(2);
}

/** Each player's positions, with times in seconds. */
async function pathsOf(folder: string): Promise<PositionUpdate[][]> {
  const recording = await openRecording(folder);
  const { layout } = recording;
  const axes = positionColumns(layout).map((axis) =>
    columnSpecs(layout).findIndex(({ name }) => name === axis),
  );
  const paths = [];
  for (const entry of recording.matches) {
    for (const { ticks, columns } of (await entry.load()).players) {
      const rows = Array.from(ticks, (tick, row) => ({
        time: tick / layout.tickRate,
        position: axes.map((at) => columns[at]![row]!),
      }));
      paths.push(rows.filter(({ position }) => position.every(Number.isFinite)));
    }
  }
  await recording.close();
  return paths.filter((path) => path.length > 1);
}

const paths = (await Promise.all(folders.map(pathsOf))).flat();
const seconds = sum(paths.map((path) => path.at(-1)!.time - path[0]!.time));

function measure(order: Order, threshold: number): string {
  let updates = 0;
  let bytes = 0;
  const errors: number[] = [];
  for (const path of paths) {
    const sender = new ThresholdSender({ order, threshold });
    let lastSent!: Reckoning;
    for (const update of path) {
      const sent = sender.offer(update);
      if (sent) {
        // An update holds its time and its vectors.
        const numbers = 1 + [sent.position, sent.velocity ?? [], sent.acceleration ?? []].flat().length;
        lastSent = sent;
        updates++;
        bytes += NUMBER_BYTES * numbers;
      }
      errors.push(distance(extrapolate(lastSent, update.time), update.position));
    }
  }
  return `${(bytes / seconds).toFixed(0)} (${(updates / seconds).toFixed(1)}), ${mean(errors).toFixed(3)}`;
}

const table = markdownTable(
  ['Threshold', ...ORDERS.map((order) => `Order ${order}`)],
  THRESHOLDS.map((threshold) => [threshold, ...ORDERS.map((order) => measure(order, threshold))]),
);
await writeResults(
  'sending',
  `${table}\nThat is over ${paths.length} runs, of ${(seconds / 60).toFixed(0)} minutes in all.\n`,
);
