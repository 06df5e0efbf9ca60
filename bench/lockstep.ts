// Eight peers play 10,000 frames on the worst preset, in each topology, once whole and once with the host killed.
import { setTimeout } from 'node:timers/promises';
import { WorkflowRun } from '../aif/index.js';
import type { LockstepSummary } from '../spg/index.js';
import { markdownTable, writeResults } from './tables.js';

const FRAMES = 10_000;
const SETTINGS = { players: 8, ticks: 2 * FRAMES, network: 'poor', clock: 'stepped' };
const HOSTS = { hostless: 'Peer[0]', 'client-host': 'Peer[0]', 'server-host': 'Server', mixed: 'Peer[0]' };

async function killHalfway(run: WorkflowRun, victim: string): Promise<void> {
  for (;;) {
    const { readings } = (await run.stats()).aims.find(({ name }) => name === victim)!;
    // A node reports once in eight frames.
    if (8 * (readings?.outputs.find(({ name }) => name === 'Progress')?.sent ?? 0) >= FRAMES / 2) break;
    await setTimeout(200);
  }
  process.kill(run.aims.find(({ name }) => name === victim)!.pid, 'SIGKILL');
}

async function play(topology: string, victim?: string): Promise<(string | number)[]> {
  process.stderr.write(`${topology}${victim ? `, killing ${victim}` : ''}\n`);
  const run = new WorkflowRun('lockstep', {
    bus: victim ? 'nats' : 'inline',
    set: { ...SETTINGS, topology },
  });
  if ((await run.start()) && victim) await killHalfway(run, victim);
  const { error, outputs, aims } = await run.result;
  if (error) throw new Error(error.message);
  const { frames, peerHashes, stateHash, desyncCount, hosts, lateTicks, ticks, inputs, peers } = outputs[
    'Summary'
  ] as LockstepSummary;
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
  const rates = peers.map(({ kilobitsPerSecond }) => kilobitsPerSecond).sort((a, b) => a - b);
  return [
    `\`${topology}\``,
    aims.flatMap(({ name, restarts }) => (restarts > 0 ? name : [])).join(', ') || 'none',
    frames.toLocaleString('en'),
    `${peerHashes.filter((hash) => hash === stateHash).length} of ${peerHashes.length}`,
    desyncCount,
    hosts.join(', ') || 'none',
    percent(lateTicks / ticks),
    percent(inputs.missing / inputs.expected),
    `${rates[rates.length >> 1]}, ${rates.at(-1)}`,
  ];
}

const rows = [];
for (const [topology, host] of Object.entries(HOSTS))
  rows.push(await play(topology), await play(topology, host));
const header = [
  'Topology',
  'Killed',
  'Frames',
  'Peers with the one hash',
  'Desyncs',
  'Hosts',
  'Time lost',
  'Inputs filled in',
  "A peer's upload, kbit/s: median, most",
];
const table = markdownTable(header, rows);
process.stdout.write(table);
if (process.argv.includes('--write')) await writeResults('lockstep', table);
