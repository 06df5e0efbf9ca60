// Measures the messages and bytes of each method of replicating a sharded world.
// npm run bench:shards -- CHANGES.csv [--write] [--only TABLE]
// The figures differ from those of Moll et al. (ICN 2019), who count packets in a network with caches and
// hops, and have no `delta` or `border`. Here `manifest` saves no bytes over `chunk`, because requests are
// batched and small.
import { writeFileSync } from 'node:fs';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import * as Plot from '@observablehq/plot';
import { packagePath } from '../aif/platform/paths.js';
import { draw } from '../spg/evaluation/html/plot.js';
import { METHODS } from '../spg/sync/shards/replication/methods.js';
import type { ShardsSummary } from '../spg/sync/shards/scorer.js';
import { formatInteger } from '../spg/wording.js';
import { countAtBroker } from './broker-counts.js';
import { aif, setFlags, type Settings } from './run-commands.js';
import { markdownTable, percent, writeResults } from './tables.js';

const SYNCS = Object.keys(METHODS);
const SERVERS = [2, 3, 4, 16];
const DIRECTIONS = ['published', 'delivered'] as const;
/** The broker carries every byte, so it is given only the start of the file. */
const BROKER_TICKS = 4000;

const { values, positionals } = parseArgs({
  options: { write: { type: 'boolean' }, only: { type: 'string' } },
  allowPositionals: true,
});
const [changes] = positionals;
if (!changes) {
  process.stderr.write('Give a chunk-change file: npm run bench:shards -- CHANGES.csv [--write]\n');
  process.exit(2);
}
const REPLAY = { changes, clock: 'stepped' };

const megabytes = (bytes: number): string => formatInteger(Math.round(bytes / 1e6));

const runs = new Map<string, Promise<ShardsSummary>>();

/**
 * Runs each set of settings only once. If the replicas do not end equal to their owners, the run fails, and so
 * does this script.
 */
function run(settings: Settings): Promise<ShardsSummary> {
  const flags = setFlags(settings);
  const start = async (): Promise<ShardsSummary> =>
    ((await aif('run', 'shards', '--bus', 'inline', ...flags)) as { outputs: { Summary: ShardsSummary } })
      .outputs.Summary;
  if (!runs.has(flags.join())) runs.set(flags.join(), start());
  return runs.get(flags.join())!;
}

function replay(servers: number, sync: string, more: Settings = {}): Promise<ShardsSummary> {
  return run({ ...REPLAY, servers, sync, ...more });
}

const TRAFFIC_HEADER = ['Published: messages', 'MB', 'of unicast', 'Delivered: messages', 'MB', 'of unicast'];

function trafficCells(summary: ShardsSummary, unicast: ShardsSummary): string[] {
  return DIRECTIONS.flatMap((direction) => [
    formatInteger(summary[direction].messages),
    megabytes(summary[direction].bytes),
    percent(summary[direction].bytes / unicast[direction].bytes),
  ]);
}

interface Bar {
  servers: string;
  sync: string;
  direction: string;
  share: number;
}

function chart(bars: Bar[]): string {
  const at = { x: 'share', y: 'sync', fx: 'direction', fy: 'servers' };
  const { text } = draw("Each method's bytes as a share of unicast's, by the number of servers", {
    width: 760,
    height: 560,
    marginLeft: 70,
    marginRight: 80,
    marginTop: 34,
    marginBottom: 44,
    x: { domain: [0, 1.2], ticks: [0, 0.5, 1], tickFormat: '.0%', label: "Bytes, as a share of unicast's" },
    y: { domain: SYNCS, label: null, tickSize: 0 },
    fx: { domain: DIRECTIONS, label: null },
    fy: { domain: SERVERS.map((servers) => `${servers} servers`), label: null, padding: 0.15 },
    marks: [
      Plot.ruleX([0.5], { stroke: '#888', strokeDasharray: '3 3' }),
      Plot.barX(bars, { ...at, fill: ({ sync }: Bar) => (sync === 'unicast' ? '#9aa0a6' : '#2a6fbb') }),
      Plot.text(bars, {
        ...at,
        text: ({ share }: Bar) => percent(share),
        textAnchor: 'start',
        dx: 4,
        fill: '#222',
      }),
    ],
  });
  const page =
    '<svg xmlns="http://www.w3.org/2000/svg" color="#222"$1><rect width="100%" height="100%" fill="white"/>';
  return `${text.replace(/^<svg([^>]*)>/, page).replace('font-size="10"', 'font-size="12"')}\n`;
}

async function methods(): Promise<string> {
  const rows: string[][] = [];
  const bars: Bar[] = [];
  for (const servers of SERVERS) {
    const unicast = await replay(servers, 'unicast');
    for (const sync of SYNCS) {
      const summary = await replay(servers, sync);
      rows.push([String(servers), `\`${sync}\``, ...trafficCells(summary, unicast)]);
      for (const direction of DIRECTIONS)
        bars.push({
          servers: `${servers} servers`,
          sync,
          direction,
          share: summary[direction].bytes / unicast[direction].bytes,
        });
    }
  }
  if (values.write) writeFileSync(packagePath('docs/shards.svg'), chart(bars));
  return markdownTable(['Servers', 'Method', ...TRAFFIC_HEADER], rows);
}

/** Compares each method with unicast under the same setting. */
async function settings(): Promise<string> {
  const cases: [Settings, string[]][] = [
    [{ loss: 0.05 }, SYNCS],
    [{ chunkBytes: 64 }, ['unicast', 'manifest', 'delta']],
  ];
  const rows: string[][] = [];
  const add = async (more: Settings, sync: string, unicast: ShardsSummary): Promise<void> => {
    const setting = Object.entries(more).flat().join('=');
    rows.push([`\`${setting}\``, `\`${sync}\``, ...trafficCells(await replay(4, sync, more), unicast)]);
  };
  for (const [more, syncs] of cases)
    for (const sync of syncs) await add(more, sync, await replay(4, 'unicast', more));
  for (const reach of [8, 12]) await add({ reach }, 'border', await replay(4, 'unicast'));
  return markdownTable(['Setting', 'Method', ...TRAFFIC_HEADER], rows);
}

async function broker(): Promise<string> {
  const rows: string[][] = [];
  for (const sync of SYNCS) {
    const counts = await countAtBroker({ ...REPLAY, servers: 4, sync, ticks: BROKER_TICKS });
    const { published, delivered } = counts.summary;
    if (!isDeepStrictEqual(published, counts.published) || delivered.messages !== counts.deliveredMessages)
      throw new Error(`the broker counts otherwise for ${sync}: ${JSON.stringify(counts)}`);
    rows.push([
      `\`${sync}\``,
      ...[published.messages, counts.in.messages].map(formatInteger),
      percent(counts.in.bytes / published.bytes - 1),
      ...[delivered.messages, counts.out.messages].map(formatInteger),
      percent(counts.out.bytes / delivered.bytes - 1),
    ]);
  }
  const header = [
    'Published',
    'All into the broker',
    'Extra bytes',
    'Delivered',
    'All out of it',
    'Extra bytes',
  ];
  return markdownTable(['Method', ...header], rows);
}

async function arena(): Promise<string> {
  const rows: (string | number)[][] = [];
  for (const servers of [2, 3, 4]) {
    const match = { clock: 'stepped', servers, players: 32, ticks: 1800, loss: 0.05, sync: 'border' };
    const { handovers, objects, effects } = await run(match);
    const transfers = [handovers!, objects!, effects!].map(({ sent, received }) => `${received} of ${sent}`);
    rows.push([servers, ...transfers, handovers!.duplicated, handovers!.lost]);
  }
  return markdownTable(
    ['Servers', 'Actors handed over', 'Shots', 'Hits and points', 'Actors duplicated', 'Lost'],
    rows,
  );
}

for (const [name, measure] of Object.entries({ broker, arena, methods, settings })) {
  if (values.only && values.only !== name) continue;
  const table = await measure();
  process.stdout.write(`${table}\n`);
  if (values.write) await writeResults(`shards-${name}`, table);
}
