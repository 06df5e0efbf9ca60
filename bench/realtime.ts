// Whether a match holds its tick rate in real time, with a process for each AIM. Run it on an otherwise idle machine.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { modelOnBots, playMatch } from './match.js';

const TARGET_LATE_RATIO = 0.01;

const { values } = parseArgs({
  options: {
    players: { type: 'string', default: '64' },
    ticks: { type: 'string', default: '7200' },
    network: { type: 'string', default: 'average' },
    model: { type: 'string' },
  },
});
const { ticks, lateTicks, tickDelayMs, rollbacks, twin } = await playMatch(
  { ...values, model: values.model ?? (await modelOnBots()), clock: 'realtime' },
  '--bus',
  'nats',
);
const percent = (count: number): string => `${((100 * count) / ticks).toFixed(2)}%`;
process.stdout.write(
  `${values.players} players, ${ticks} ticks, the ${values.network} link; ${cpus().length} cores of ${cpus()[0]?.model}\n` +
    `Late ticks: ${lateTicks} (${percent(lateTicks)})\n` +
    `Deadline to GS: median ${tickDelayMs.median} ms, 99th percentile ${tickDelayMs.p99} ms, most ${tickDelayMs.max} ms\n` +
    `Ticks simulated again: ${rollbacks.ticks}\n` +
    `Ticks with no GSp in time: ${twin.missedTicks} (${percent(twin.missedTicks)})\n`,
);
if (lateTicks >= TARGET_LATE_RATIO * ticks) process.exitCode = 1;
