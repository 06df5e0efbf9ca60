// How weak each simulated cheat can be and still be flagged.
import { quantile } from '../../netcode/quantile.js';
import type { PlayerAudit } from '../../spg/anticheat/audit/result.js';
import type { RecordedCheatName } from '../../spg/anticheat/simulated-cheats/recorded.js';
import { markdownTable } from '../tables.js';
import type { TestPlay } from './test-play.js';

/** For each cheat, the label of a row, and the strengths to try, strongest first. */
const STRENGTHS: [cheat: RecordedCheatName, describe: (strength: number) => string, strengths: number[]][] = [
  ['scale', (factor) => `Movement × ${factor}`, [1.25, 1.1, 1.02, 1.01]],
  ['clock', (factor) => `Clock ${Math.round(100 * (factor - 1))}% fast`, [1.25, 1.05, 1.02]],
  ['gravity', (factor) => `Gravity × ${factor}`, [0.5, 0.9]],
  ['teleport', (seconds) => `Teleport of ${seconds} s of movement`, [0.5, 0.1, 0.05]],
  ['turbo', (changes) => `Button changed ${changes} times a second`, [60, 10, 5]],
  ['no-damage', () => 'No damage', [1]],
];

function rowOf(
  name: string,
  players: PlayerAudit[],
  tickRate: number,
  networkSignals: string[],
): (string | number)[] {
  const count = (test: (player: PlayerAudit) => boolean): number => players.filter(test).length;
  const firstFlagSeconds = players.flatMap(({ flags: [first], firstTick }) =>
    first ? (first.tick - firstTick) / tickRate : [],
  );
  return [
    name,
    count(({ flagged }) => flagged),
    count(({ signs }) => networkSignals.some((signal) => signs[signal]! >= 1)),
    ...[0.5, 0.9].map((share) => quantile(firstFlagSeconds, share)?.toFixed(0) ?? '-'),
  ];
}

/** Every player cheats at once here, so the audits trust the model, as `--trust-model` does. */
export async function strengthTable(play: TestPlay): Promise<string> {
  const networkSignals = play.detector.signalSet!.residuals.signals.map(({ name }) => name);
  const rows = [];
  for (const [name, describe, strengths] of STRENGTHS) {
    for (const strength of strengths) {
      const { players } = await play.audit(play.changed(play.cheat(name, strength)), true);
      rows.push(rowOf(describe(strength), players, play.layout.tickRate, networkSignals));
    }
  }
  const playerCount = play.matches.flatMap(({ players }) => players).length;
  const header = [
    'Cheat',
    `Flagged, of ${playerCount}`,
    'By the networks alone',
    'First flag, median s',
    '90th percentile',
  ];
  return markdownTable(header, rows);
}
