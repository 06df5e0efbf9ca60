// Plays a recording to a sidecar as 1, 16 and 64 matches at 60 Hz, and prints the round trips.
// node dist/bench/sidecar.js RECORDING [--model DIR] [--seconds 20] [--matches 1,16,64] [--replicas N] [--fault SIGNAL]
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { WebSocket } from 'ws';
import { WorkflowRun } from '../aif/index.js';
import { quantile } from '../netcode/quantile.js';
import { type ColumnSpec, columnSpecs } from '../spg/game/columns.js';
import { openRecording } from '../spg/recordings/open-recording.js';
import type { RecordedMatch } from '../spg/recordings/recording.js';
import type { PlayerRow, Reply, TickRequest } from '../spg/sidecar/protocol.generated.js';
import type { SidecarSummary } from '../spg/sidecar/wire.generated.js';
import { playerRow } from './sidecar-rows.js';

const TICK_MS = 1000 / 60;
const WARM_UP_TICKS = 120;
/** Each player's rows are withheld for the first `length` of `every` requests, so that the twin has to predict them. */
const SILENCE = { length: 15, every: 60 };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: 'string' },
    seconds: { type: 'string', default: '20' },
    matches: { type: 'string', default: '1,16,64' },
    replicas: { type: 'string', default: '1' },
    fault: { type: 'string' },
  },
});
const [path] = positionals;
if (!path) throw new Error('Give a recording.');
const steps = WARM_UP_TICKS + Math.round((Number(values.seconds) * 1000) / TICK_MS);

/**
 * The requests for a match's first ticks, repeated if the match is short. They are serialized in advance, so that
 * serializing is not timed.
 */
function requestsOf(match: RecordedMatch, columns: ColumnSpec[], index: number): string[] {
  const { players } = match;
  const ticks = [...new Set(players.flatMap((each) => [...each.ticks.subarray(0, steps)]))].sort(
    (a, b) => a - b,
  );
  return Array.from({ length: steps }, (_, step) => {
    const tick = ticks[step % ticks.length]!;
    const rows = players.flatMap((each, at): PlayerRow[] => {
      const row = each.ticks.subarray(0, steps).indexOf(tick);
      // The two primes stagger the silences of different matches and players.
      const phase = step + 7 * index + 23 * at;
      if (row < 0 || phase % SILENCE.every < SILENCE.length) return [];
      return [playerRow(match, each, row, columns)];
    });
    const request: TickRequest = { version: 1, type: 'tick', match: `m${index}`, tick, players: rows };
    return JSON.stringify(request);
  });
}

/** Each match has a connection of its own, and their ticks are spread evenly, as those of separate servers are. */
async function play(url: string, matches: string[][], onHalfway: () => void): Promise<number[]> {
  const roundTripsMs: number[] = [];
  const clients = matches.map(() => ({ socket: new WebSocket(url), sentAtMs: [] as number[], answered: 0 }));
  await Promise.all(clients.map(({ socket }) => once(socket, 'open')));
  const ends = clients.map(
    (client) =>
      new Promise<void>((resolve, reject) => {
        client.socket.on('message', (bytes: Buffer) => {
          const tookMs = performance.now() - client.sentAtMs[client.answered]!;
          const reply = JSON.parse(bytes.toString()) as Reply;
          if (reply.type === 'error') reject(new Error(reply.message));
          client.answered++;
          if (client.answered > WARM_UP_TICKS) roundTripsMs.push(tookMs);
          if (client.answered === steps) resolve(client.socket.close());
        });
      }),
  );
  const startMs = performance.now();
  for (let step = 0; step < steps; step++) {
    if (step === Math.floor((WARM_UP_TICKS + steps) / 2)) onHalfway();
    for (const [at, { socket, sentAtMs }] of clients.entries()) {
      const waitMs = startMs + (step + at / clients.length) * TICK_MS - performance.now();
      if (waitMs > 0) await setTimeout(waitMs);
      sentAtMs.push(performance.now());
      socket.send(matches[at]![step]!);
    }
  }
  await Promise.all(ends);
  return roundTripsMs;
}

export interface SidecarLoad extends Pick<SidecarSummary, 'ticks' | 'lateTicks' | 'predictions' | 'batches'> {
  matches: number;
  medianMs: number;
  p99Ms: number;
  maxMs: number;
}

async function measure(matches: string[][]): Promise<SidecarLoad> {
  let onListening!: (url: string) => void;
  const listening = new Promise<string>((resolve) => (onListening = resolve));
  const run = new WorkflowRun('spg-sidecar', {
    bus: 'nats',
    set: {
      port: 0,
      replicas: values.replicas,
      ...(values.model ? { model: values.model } : { layout: path! }),
    },
    onLog: ({ msg }) => msg?.startsWith('listening on ') && onListening(msg.split(' ')[2]!),
  });
  if (!(await run.start())) throw new Error((await run.result).error?.message);
  const { pid } = run.aims.find(({ name }) => name.startsWith('Forecaster'))!;
  const injectFault = (): void => {
    if (values.fault) process.kill(pid, values.fault);
  };
  const roundTripsMs = await play(await listening, matches, injectFault).finally(() => run.stop());
  const { ticks, lateTicks, predictions, batches } = (await run.result).outputs['Summary'] as SidecarSummary;
  const at = (share: number): number => Number(quantile(roundTripsMs, share, 'lower')!.toFixed(2));
  return {
    matches: matches.length,
    medianMs: at(0.5),
    p99Ms: at(0.99),
    maxMs: at(1),
    ticks,
    lateTicks,
    predictions,
    batches,
  };
}

const counts = values.matches.split(',').map(Number);
const recording = await openRecording(path);
const columns = columnSpecs(recording.layout);
const matches: string[][] = [];
for (let at = 0; at < Math.max(...counts); at++)
  matches.push(requestsOf(await recording.matches[at % recording.matches.length]!.load(), columns, at));
await recording.close();

const figures = [];
for (const count of counts) figures.push(await measure(matches.slice(0, count)));
process.stdout.write(`${JSON.stringify(figures, null, 2)}\n`);
