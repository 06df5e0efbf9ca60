// Plays a recording through the sidecar's client with short gaps, with and without `prefetch`. It prints the
// stand-ins' error, and the processor time that the sidecar takes for each tick of a match.
// npm run bench:prefetch -- RECORDING --model DIR [--matches 1,8] [--ticks 3000] [--lead 1] [--set NAME=VALUE]
import { parseArgs } from 'node:util';
import { WorkflowRun } from '../aif/index.js';
import { createRandom } from '../netcode/random.js';
import { distance } from '../netcode/vectors.js';
import { columnSpecs } from '../spg/game/columns.js';
import { positionColumns } from '../spg/game/layout.js';
import { openRecording } from '../spg/recordings/open-recording.js';
import type { RecordedMatch } from '../spg/recordings/recording.js';
import { type PlayerRow, SidecarClient } from '../spg/sidecar/client/index.js';
import type { SidecarSummary } from '../spg/sidecar/wire.generated.js';
import { mean } from '../spg/statistics.js';
import { playerRow } from './sidecar-rows.js';

const WARM_UP_TICKS = 600;
/** The chance of losing a row, after one that came and after one that was lost. Half of the gaps last one tick. */
const LOSS = { afterRow: 0.025, afterLoss: 0.5 };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: 'string' },
    matches: { type: 'string', default: '1,8' },
    ticks: { type: 'string', default: '3000' },
    lead: { type: 'string', default: '1' },
    set: { type: 'string', multiple: true, default: [] },
  },
});
const [path] = positionals;
if (!path || !values.model) throw new Error('Give a recording and --model.');
const recording = await openRecording(path);
const columns = columnSpecs(recording.layout);
const positions = positionColumns(recording.layout);
const stepCount = WARM_UP_TICKS + Number(values.ticks);

interface Step {
  tick: number;
  came: PlayerRow[];
  lost: PlayerRow[];
}

function stepsOf(match: RecordedMatch, seed: number): Step[] {
  const random = createRandom(seed);
  const steps = new Map<number, Step>();
  for (const player of match.players) {
    let isLost = false;
    player.ticks.subarray(0, stepCount).forEach((tick, row) => {
      isLost = random() < (isLost ? LOSS.afterLoss : LOSS.afterRow);
      if (!steps.has(tick)) steps.set(tick, { tick, came: [], lost: [] });
      steps.get(tick)![isLost ? 'lost' : 'came'].push(playerRow(match, player, row, columns));
    });
  }
  return [...steps.values()].sort((a, b) => a.tick - b.tick).slice(0, stepCount);
}

async function cpuMsOf(run: WorkflowRun): Promise<number> {
  const byProcess = new Map((await run.stats()).aims.map(({ pid, usage }) => [pid, usage?.cpuMs ?? 0]));
  return [...byProcess.values()].reduce((sum, each) => sum + each);
}

/** Every reply is awaited before the next step, so the errors do not depend on the machine's speed. */
async function measure(matches: Step[][], prefetch: boolean): Promise<object> {
  let onListening!: (url: string) => void;
  const listening = new Promise<string>((resolve) => (onListening = resolve));
  const set = Object.fromEntries(values.set.map((each) => each.split('=') as [string, string]));
  const run = new WorkflowRun('spg-sidecar', {
    bus: 'nats',
    set: { port: 0, model: values.model!, ...set },
    onLog: ({ msg }) => msg?.startsWith('listening on ') && onListening(msg.split(' ')[2]!),
  });
  if (!(await run.start())) throw new Error((await run.result).error?.message);
  const client = new SidecarClient({
    url: await listening,
    positions,
    prefetch,
    leadTicks: Number(values.lead),
    onUnseen: () => undefined,
  });
  const handles = matches.map((_, at) => client.match(`m${at}`));
  const positionOf = ({ state }: PlayerRow): number[] => positions.map((name) => Number(state?.[name]));
  const errors: { gap: number; error: number }[] = [];
  let warmCpuMs = 0;
  let played = 0;
  for (let at = 0; at < stepCount; at++) {
    if (at === WARM_UP_TICKS) warmCpuMs = await cpuMsOf(run);
    for (const [index, steps] of matches.entries()) {
      const step = steps[at];
      if (!step) continue;
      if (at >= WARM_UP_TICKS) played++;
      for (const standIn of handles[index]!.step(step.tick, step.came)) {
        const truth = step.lost.find(({ player }) => player === standIn.player);
        const error = truth ? distance(positionOf(standIn), positionOf(truth)) : NaN;
        if (!Number.isNaN(error)) errors.push({ gap: standIn.gap, error });
      }
    }
    await client.answered();
  }
  const cpuMs = (await cpuMsOf(run)) - warmCpuMs;
  client.close();
  const { predictions, scores } = (await run.stop()).outputs['Summary'] as SidecarSummary;
  const meanOf = (some: typeof errors): number => Number(mean(some.map(({ error }) => error)).toPrecision(3));
  const firstTicks = errors.filter(({ gap }) => gap === 1);
  return {
    matches: matches.length,
    prefetch,
    cpuMsPerTick: Number((cpuMs / played).toPrecision(3)),
    firstTick: { standIns: firstTicks.length, error: meanOf(firstTicks) },
    allTicks: { standIns: errors.length, error: meanOf(errors) },
    predictions,
    score: scores?.[0],
  };
}

const counts = values.matches.split(',').map(Number);
const matches: Step[][] = [];
for (let at = 0; at < Math.max(...counts); at++)
  matches.push(stepsOf(await recording.matches[at % recording.matches.length]!.load(), at));
await recording.close();

const figures = [];
for (const count of counts)
  for (const prefetch of [false, true]) figures.push(await measure(matches.slice(0, count), prefetch));
process.stdout.write(`${JSON.stringify(figures, null, 2)}\n`);
