// The detector in the arena: its false flags on people's input, and what each simulated cheat gains under each policy.
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { packagePath } from '../aif/platform/paths.js';
import { LINK_PRESETS } from '../netcode/link-model.js';
import { quantile } from '../netcode/quantile.js';
import type { MatchAudit } from '../spg/index.js';
import { mean, sum } from '../spg/statistics.js';
import type { ArenaStats, PlayerStats } from './arena-stats-aim.js';
import { playConcurrently, recordAndTrain, type Settings } from './run-commands.js';
import { markdownTable, writeResults } from './tables.js';

const [PLAYERS, CHEATERS, TICK_RATE] = [8, 4, 60];
const TRAINING_TICKS = 20_000;
/** For each link, in each mode of correction. */
const HONEST_TICKS = 43_200;
const CHEATED = { ticks: 10_800, seeds: [1, 2, 3, 4] };
/** Student's t, for a 95% interval over those seeds. */
const STUDENT_T = 3.182;

const { values } = parseArgs({
  options: {
    game: { type: 'string' },
    model: { type: 'string' },
    only: { type: 'string' },
    network: { type: 'string', multiple: true },
  },
});
const { game, network: traces = [] } = values;
if (!game) {
  process.stderr.write(
    'Usage: npm run bench:arena -- --game GAME [--model DIR] [--only TABLE] [--network TRACE]...\nA game is a folder with train/ and test/.\n',
  );
  process.exit(2);
}
const inputs = join(game, 'test');
const model =
  values.model ??
  (await recordAndTrain('audited', { players: PLAYERS, ticks: TRAINING_TICKS, inputs: join(game, 'train') }));

interface Outputs {
  Summary: ArenaStats;
  Audit: MatchAudit;
}

function play(settings: Settings): Promise<Outputs> {
  return playConcurrently(
    { players: PLAYERS, model, ...settings },
    '--swap',
    `Scorer=${packagePath('dist/bench/arena-stats-aim.js')}`,
  );
}

function honestRow(name: string, runs: Outputs[]): (string | number)[] {
  const players = runs.flatMap(({ Audit }) => Audit.players);
  const ticks = players.length * HONEST_TICKS;
  return [
    name,
    (ticks / TICK_RATE / 3600).toFixed(1),
    (sum(players.map(({ seconds }) => seconds)) / 3600).toFixed(1),
    `${((100 * sum(runs.flatMap(({ Summary }) => Summary.players.map(({ missing }) => missing)))) / ticks).toFixed(1)}%`,
    sum(runs.flatMap(({ Audit }) => Object.values(Audit.violations))),
    sum(players.map(({ flags }) => flags.length)),
    Math.max(...players.map(({ score }) => score)).toFixed(2),
  ];
}

async function falseFlags(): Promise<string> {
  const links = [...Object.keys(LINK_PRESETS), ...traces];
  const runs = await Promise.all(
    links.map((network, at) =>
      Promise.all(
        ['input', 'state'].map((correction, mode) =>
          play({ inputs, network, correction, ticks: HONEST_TICKS, seed: 100 + 2 * at + mode }),
        ),
      ),
    ),
  );
  return markdownTable(
    [
      'Link',
      'Player-hours',
      'Of them judged',
      'Input never applied',
      'Rows refused',
      'False flags',
      'Highest score',
    ],
    [
      ...runs.map((own, at) => honestRow(basename(links[at]!, '.csv.gz'), own)),
      honestRow('**All**', runs.flat()),
    ],
  );
}

function formatConfidenceInterval(samples: number[]): string {
  const centre = mean(samples);
  const error = Math.sqrt(mean(samples.map((each) => (each - centre) ** 2)) / (samples.length - 1));
  return `${centre.toFixed(1)} ± ${(STUDENT_T * error).toFixed(1)}`;
}

/** How much more the cheaters have of something in a minute than the others of the same match, for each seed. */
function advantages(runs: Outputs[], of: (player: PlayerStats) => number): number[] {
  return runs.map(({ Summary: { players } }) => {
    const rates = players.map((player) => (of(player) * 60 * TICK_RATE) / CHEATED.ticks);
    return mean(rates.slice(0, CHEATERS)) - mean(rates.slice(CHEATERS));
  });
}

async function gainRow(name: string, settings: Settings): Promise<(string | number)[]> {
  const runs = await Promise.all(
    CHEATED.seeds.map((seed) => play({ ticks: CHEATED.ticks, cheaters: CHEATERS, seed, ...settings })),
  );
  const audits = runs.flatMap(({ Audit }) => Audit.players);
  const flagged = (isCheater: boolean): typeof audits =>
    audits.filter((each) => each.flagged && Number(each.player) < CHEATERS === isCheater);
  const firstFlagSeconds = flagged(true).map(({ flags }) => flags[0]!.tick / TICK_RATE);
  const others = runs.flatMap(({ Summary }) => Summary.players.slice(CHEATERS));
  return [
    name,
    ((mean(others.map(({ hits }) => hits)) * 60 * TICK_RATE) / CHEATED.ticks).toFixed(1),
    formatConfidenceInterval(advantages(runs, ({ hits }) => hits)),
    formatConfidenceInterval(advantages(runs, ({ hitsTaken }) => hitsTaken)),
    formatConfidenceInterval(advantages(runs, ({ score }) => score)),
    `${firstFlagSeconds.length} and ${flagged(false).length}`,
    quantile(firstFlagSeconds, 0.5)?.toFixed(0) ?? '-',
  ];
}

async function gains(cases: Record<string, Settings>, hasFlags = true): Promise<string> {
  const header = [
    'Cheat',
    "Others' hits",
    'Edge in hits',
    'In hits taken',
    'In score',
    'Cheaters and others flagged',
    'First flag, median s',
  ];
  const rows = await Promise.all(Object.entries(cases).map(([name, settings]) => gainRow(name, settings)));
  const shown = <Cell>(cells: Cell[]): Cell[] => (hasFlags ? cells : cells.slice(0, -2));
  return markdownTable(shown(header), rows.map(shown));
}

const tables = {
  'false flags': falseFlags,
  gains: () =>
    gains({
      None: { inputs },
      Aimbot: { inputs, cheat: 'aimbot' },
      'Aimbot, `correct`': { inputs, cheat: 'aimbot', policy: 'correct' },
      'Aimbot on half of the shots': { inputs, cheat: 'aimbot', cheatStrength: 0.5 },
      Turbo: { inputs, cheat: 'turbo' },
      'Turbo, `correct`': { inputs, cheat: 'turbo', policy: 'correct' },
      Macro: { inputs, cheat: 'macro' },
    }),
  // Bots, since a recording cannot make use of what it sees. A model of people cannot judge them.
  withholding: () =>
    gains(
      {
        None: {},
        'Drop 150 ms in 2 s': { cheat: 'drop', cheatStrength: 150 },
        'Drop 500 ms in 2 s': { cheat: 'drop' },
        'The same, `correction=state`': { cheat: 'drop', correction: 'state' },
        'Lag switch of 150 ms, within rollback': { cheat: 'lag-switch', cheatStrength: 150 },
        'Lag switch of 500 ms': { cheat: 'lag-switch' },
        'Backdate by 3 ticks, which is free': { cheat: 'backdate', cheatStrength: 3 },
        'Backdate by 8 ticks, within rollback': { cheat: 'backdate' },
      },
      false,
    ),
};
const chosen = Object.entries(tables).filter(([name]) => name === (values.only ?? name));
for (const [name, table] of chosen.map(([name, make]) => [name, make()] as const))
  await writeResults(name, await table);
