// Eight peers play 10,000 lockstep frames on the worst network preset in each topology, once undisturbed and once
// with the host killed.
import { setTimeout } from 'node:timers/promises';
import { WorkflowRun } from '../aif/index.js';
import { quantile } from '../netcode/quantile.js';
import type { LockstepSummary } from '../spg/index.js';
import { markdownTable, percent, writeResults } from './tables.js';

const FRAMES = 10_000;
/** A node sends its progress once in this many frames. */
const FRAMES_PER_REPORT = 8;
const SETTINGS = { players: 8, ticks: 2 * FRAMES, network: 'poor', clock: 'stepped' };
const HOSTS = { hostless: 'Peer[0]', 'client-host': 'Peer[0]', 'server-host': 'Server', mixed: 'Peer[0]' };

async function killHalfway(run: WorkflowRun, victim: string): Promise<void> {
  for (;;) {
    const { readings } = (await run.stats()).aims.find(({ name }) => name === victim)!;
    const reports = readings?.outputs.find(({ name }) => name === 'Progress')?.sent ?? 0;
    if (FRAMES_PER_REPORT * reports >= FRAMES / 2) break;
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
  const rates = peers.map(({ kilobitsPerSecond }) => kilobitsPerSecond);
  return [
    `\`${topology}\``,
    aims.flatMap(({ name, restarts }) => (restarts > 0 ? name : [])).join(', ') || 'none',
    frames.toLocaleString('en'),
    `${peerHashes.filter((hash) => hash === stateHash).length} of ${peerHashes.length}`,
    desyncCount,
    hosts.join(', ') || 'none',
    percent(lateTicks / ticks),
    percent(inputs.missing / inputs.expected),
    `${quantile(rates, 0.5)}, ${Math.max(...rates)}`,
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
