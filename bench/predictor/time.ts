// Times the predictor on a crowd, and prints JSON. It has a process of its own, so that its first calls are cold.
// Arguments: the exported file, a recording, and "position" or "all".
import { readFileSync } from 'node:fs';
import { quantile } from '../../netcode/quantile.js';
import { loadTwin, Predictor, type RowValues } from '../../spg/predictor/index.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { rowsOf } from './rows.js';

export interface PredictorTimes {
  loadMs: number;
  firstCallMs: number;
  /** The first second of play: sixty calls. */
  firstCallsMeanMs: number;
  medianMs: number;
  p99Ms: number;
  addMedianMs: number;
  /** The process's mean processor time for adding and predicting, with garbage collection on any thread. */
  processorMeanMs: number;
}

const PLAYERS = 64;
const FIRST_CALLS = 60;
const WARM_UP_CALLS = 600;
const TIMED_CALLS = 3000;
const GAP_SECONDS = 0.1;
/** With fewer rows, a player's play would start over too often to be typical. */
const MIN_ROWS = 200;
const MAX_ROWS = 2000;

/** The rows of 64 players. If the recording has fewer, some play twice, from different starts. */
async function readCrowd(folder: string): Promise<RowValues[][]> {
  const recording = await openRecording(folder);
  const players: RowValues[][] = [];
  for (const entry of recording.matches) {
    if (players.length >= PLAYERS) break;
    const match = await entry.load();
    for (const player of match.players.filter(({ ticks }) => ticks.length >= MIN_ROWS))
      players.push(rowsOf(recording.layout, match, player));
  }
  await recording.close();
  if (players.length === 0) throw new Error(`${folder}: has no player with ${MIN_ROWS} rows.`);
  return Array.from({ length: PLAYERS }, (_, at) => {
    const rows = players[at % players.length]!;
    const start = Math.floor((rows.length * at) / PLAYERS);
    return [...rows.slice(start), ...rows.slice(0, start)].slice(0, MAX_ROWS);
  });
}

function timed(work: () => void): number {
  const startMs = performance.now();
  work();
  return performance.now() - startMs;
}

const [file, folder, columns] = process.argv.slice(2) as [string, string, string];
const crowd = await readCrowd(folder);
const bytes = readFileSync(file);
const loadStartMs = performance.now();
const twin = loadTwin(bytes);
const predictor = new Predictor<number>(twin);
const loadMs = performance.now() - loadStartMs;
const gap = Math.max(1, Math.round(GAP_SECONDS * twin.layout.tickRate));

const addMs: number[] = [];
const predictMs: number[] = [];
let usage = process.cpuUsage();
for (let call = 0; call < WARM_UP_CALLS + TIMED_CALLS; call++) {
  if (call === WARM_UP_CALLS) usage = process.cpuUsage();
  const tick = call * twin.format.profile.spacing;
  addMs.push(
    timed(() => crowd.forEach((rows, player) => predictor.add(player, tick, rows[call % rows.length]!))),
  );
  predictMs.push(
    timed(() => {
      const { length } = predictor.predict(tick + gap, { all: columns === 'all' });
      if (length !== PLAYERS) throw new Error(`only ${length} players were predicted`);
    }),
  );
}
const { user, system } = process.cpuUsage(usage);

const warm = (timesMs: number[], share: number): number =>
  quantile(timesMs.slice(WARM_UP_CALLS), share, 'lower')!;
const times: PredictorTimes = {
  loadMs,
  firstCallMs: predictMs[0]!,
  firstCallsMeanMs: predictMs.slice(0, FIRST_CALLS).reduce((sum, ms) => sum + ms) / FIRST_CALLS,
  medianMs: warm(predictMs, 0.5),
  p99Ms: warm(predictMs, 0.99),
  addMedianMs: warm(addMs, 0.5),
  processorMeanMs: (user + system) / 1000 / TIMED_CALLS,
};
process.stdout.write(JSON.stringify(times));
