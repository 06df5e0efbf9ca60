// Measures the anticheat in the arena: its false flags on people's input, and what each simulated cheat gains under
// each policy.
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { packagePath } from '../aif/platform/paths.js';
import { LINK_PRESETS } from '../netcode/link-model.js';
import { quantile } from '../netcode/quantile.js';
import type { MatchAudit } from '../spg/index.js';
import { mean, standardDeviation, sum } from '../spg/statistics.js';
import type { ArenaStats, PlayerStats } from './arena-stats-aim.js';
import { playConcurrently, recordAndTrain, type Settings } from './run-commands.js';
import { markdownTable, writeResults } from './tables.js';

const PLAYERS = 8;
/** The players with the lowest numbers cheat. */
const CHEATERS = 4;
const TICK_RATE = 60;
const TRAINING = { ticks: 20_000, samples: 400_000 };
/** The length of an honest match. One is played for each link and each mode of correction. */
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
  (await recordAndTrain(
    'audited',
    { players: PLAYERS, ticks: TRAINING.ticks, inputs: join(game, 'train') },
    '--samples',
    String(TRAINING.samples),
  ));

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
  const missingTicks = sum(runs.flatMap(({ Summary }) => Summary.players.map(({ missing }) => missing)));
  return [
    name,
    (ticks / TICK_RATE / 3600).toFixed(1),
    (sum(players.map(({ seconds }) => seconds)) / 3600).toFixed(1),
    `${((100 * missingTicks) / ticks).toFixed(1)}%`,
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
  const error = standardDeviation(samples) / Math.sqrt(samples.length - 1);
  return `${centre.toFixed(1)} ± ${(STUDENT_T * error).toFixed(1)}`;
}

/** For each match, how much more of a quantity the cheaters get in a minute than the other players. */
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
  const flagged = audits.filter((audit) => audit.flagged);
  const flaggedCheaters = flagged.filter(({ player }) => Number(player) < CHEATERS);
  const firstFlagSeconds = flaggedCheaters.map(({ flags }) => flags[0]!.tick / TICK_RATE);
  const others = runs.flatMap(({ Summary }) => Summary.players.slice(CHEATERS));
  return [
    name,
    ((mean(others.map(({ hits }) => hits)) * 60 * TICK_RATE) / CHEATED.ticks).toFixed(1),
    formatConfidenceInterval(advantages(runs, ({ hits }) => hits)),
    formatConfidenceInterval(advantages(runs, ({ hitsTaken }) => hitsTaken)),
    formatConfidenceInterval(advantages(runs, ({ score }) => score)),
    `${flaggedCheaters.length} and ${flagged.length - flaggedCheaters.length}`,
    quantile(firstFlagSeconds, 0.5)?.toFixed(0) ?? '-',
  ];
}

async function gains(cases: Record<string, Settings>, { hasFlags = true } = {}): Promise<string> {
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
  // Bots play here, because recorded input cannot react to what a cheat reveals. A model of people cannot judge
  // bots, so the columns about flags are left out.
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
      { hasFlags: false },
    ),
};
const chosen = Object.entries(tables).filter(([name]) => values.only === undefined || name === values.only);
// All tables are started before any is awaited, so that their matches share the cores.
const started = chosen.map(([name, measure]) => ({ name, table: measure() }));
for (const { name, table } of started) await writeResults(name, await table);
