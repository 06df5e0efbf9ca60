// Measures what the Auditor's budget costs among bots in the arena: how much later a cheat is flagged than in a complete
// audit, and how many honest players are flagged.
import { parseArgs } from 'node:util';
import { quantile } from '../netcode/quantile.js';
import type { MatchAudit } from '../spg/index.js';
import { playConcurrently, recordAndTrain } from './run-commands.js';
import { markdownTable, writeResults } from './tables.js';

const MATCH = { players: 256, cheaters: 12, ticks: 7200 };
/** All players, the default, and the share that the default gives 1,000 players. */
const BUDGETS = [MATCH.players, 64, 16];
const TICK_RATE = 60;

const { values } = parseArgs({
  options: { model: { type: 'string' }, cheat: { type: 'string', default: 'macro' } },
});
const { cheat } = values;
const model =
  values.model ?? (await recordAndTrain('bots', { players: 32, ticks: 3600 }, '--samples', '40000'));

async function measure(auditBudget: number): Promise<(string | number)[]> {
  const { Audit } = await playConcurrently<{ Audit: MatchAudit }>({ ...MATCH, model, cheat, auditBudget });
  const flagged = Audit.players.filter((player) => player.flagged);
  const cheaters = flagged.filter(({ player }) => Number(player) < MATCH.cheaters);
  const seconds = cheaters.map(({ flags }) => flags[0]!.tick / TICK_RATE);
  return [
    cheat,
    auditBudget,
    `${(100 * Audit.share.judged).toFixed(1)}%`,
    `${cheaters.length} of ${MATCH.cheaters}`,
    ...[0.5, 1].map((share) => quantile(seconds, share)?.toFixed(0) ?? '-'),
    flagged.length - cheaters.length,
    Audit.stale.length,
  ];
}

const header = [
  'Cheat',
  'Budget',
  'Play judged',
  'Cheaters flagged',
  'Their first flag, median s',
  'Latest, s',
  'Others flagged',
  'Stale signals',
];
const rows = await Promise.all(BUDGETS.map(measure));
await writeResults('audit budget', markdownTable(header, rows));
