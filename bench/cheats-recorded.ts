// Measures the anticheat on recordings: on people's play with simulated cheats applied to it, and on real, labelled
// cheats.
import { basename, dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { aifHome } from '../aif/platform/paths.js';
import { openResource } from '../aif/sdk/tools.js';
import { quantile } from '../netcode/quantile.js';
import { createRandom } from '../netcode/random.js';
import { auditMatch } from '../spg/anticheat/audit/audit-match.js';
import { checkLabels } from '../spg/anticheat/audit/audit-play.js';
import type { Audit, PlayerAudit } from '../spg/anticheat/audit/result.js';
import { missingDetectorError, openDetector } from '../spg/anticheat/open-detector.js';
import { recordedCheat, type RecordedCheatName } from '../spg/anticheat/simulated-cheats/recorded.js';
import { formatEstimate } from '../spg/evaluation/report/wording.js';
import { openRecording } from '../spg/recordings/open-recording.js';
import type { PlayerRows } from '../spg/recordings/recording.js';
import { aif } from './run-commands.js';
import { markdownTable, writeResults } from './tables.js';

const MINUTES = '10';
/** For each cheat, the label of a row, and the strengths to try, strongest first. */
const STRENGTHS: Partial<
  Record<RecordedCheatName, [describe: (strength: number) => string, ...strengths: number[]]>
> = {
  clock: [(factor) => `Clock ${Math.round(100 * (factor - 1))}% fast`, 1.25, 1.15, 1.1, 1.05, 1.02],
  scale: [(factor) => `Movement × ${factor}`, 1.25, 1.15, 1.1, 1.05, 1.02],
  teleport: [(seconds) => `Teleport of ${seconds} s of movement`, 0.5, 0.25, 0.15, 0.1, 0.05],
  turbo: [(changes) => `Button changed ${changes} times a second`, 60, 20, 10, 8, 5],
};
/** The signals that come from the twin's networks. */
const NETWORK_SIGNALS = ['motion', 'push', 'input', 'state'];

const { values } = parseArgs({
  options: { honest: { type: 'string' }, labelled: { type: 'string' }, model: { type: 'string' } },
});
if (!values.honest && !values.labelled) {
  process.stderr.write(
    'Usage: npm run bench:cheats -- [--honest GAME] [--labelled GAME] [--model DIR]\nA game is a folder with train/ and test/.\n',
  );
  process.exit(2);
}

async function trainedOn(game: string): Promise<string> {
  if (values.model) return values.model;
  const model = join(aifHome(), 'bench', `detector-${basename(dirname(join(game, 'train')))}`);
  await aif('train', join(game, 'train'), '--model', model, '--minutes', MINUTES);
  return model;
}

function rowOf(name: string, players: PlayerAudit[], tickRate: number): (string | number)[] {
  const count = (test: (player: PlayerAudit) => boolean): string => {
    const found = players.filter(test).length;
    return `${found} (${Math.round((100 * found) / players.length)}%)`;
  };
  const firstFlagSeconds = players.flatMap(({ flags: [first], firstTick }) =>
    first ? (first.tick - firstTick) / tickRate : [],
  );
  return [
    name,
    count(({ flagged }) => flagged),
    count(({ signs }) => NETWORK_SIGNALS.some((signal) => signs[signal]! >= 1)),
    ...[0.5, 0.9].map((share) => quantile(firstFlagSeconds, share)?.toFixed(0) ?? '-'),
    quantile(
      players.map(({ score }) => score),
      0.5,
    )!.toFixed(2),
  ];
}

async function simulated(game: string): Promise<string> {
  const model = await openResource(await trainedOn(game));
  const recording = await openRecording(join(game, 'test'));
  const { layout, matches } = recording;
  const detector = await openDetector(model, { layout });
  if (!detector) throw missingDetectorError(model);
  const audit = async (cheat: (rows: PlayerRows) => PlayerRows): Promise<PlayerAudit[]> => {
    const players = [];
    for (const entry of matches) {
      const match = await entry.load();
      players.push(
        ...(await auditMatch(detector, layout, {
          ...match,
          players: match.players.map((rows) => cheat(rows)),
        })),
      );
    }
    return players;
  };
  const honest = await audit((rows) => rows);
  const rows = [rowOf('None', honest, layout.tickRate)];
  for (const [name, [describe, ...strengths]] of Object.entries(STRENGTHS)) {
    for (const strength of strengths) {
      const cheat = recordedCheat(layout, name as RecordedCheatName, strength, createRandom(1));
      const title = strength === strengths[0] ? `**${describe(strength)}**` : describe(strength);
      rows.push(rowOf(title, await audit(cheat), layout.tickRate));
    }
  }
  await recording.close();
  const header = [
    'Cheat',
    `Flagged, of ${honest.length}`,
    'By the networks alone',
    'First flag, median s',
    '90th percentile',
    'Median score',
  ];
  const highest = Math.max(...honest.map(({ score }) => score));
  return `${markdownTable(header, rows)}\nThe highest score of an honest player is ${highest.toFixed(2)}.\n`;
}

async function real(game: string): Promise<string> {
  const { players } = (await aif('audit', join(game, 'test'), '--model', await trainedOn(game))) as Audit;
  const row = (name: string, chosen: PlayerAudit[]): string[] => {
    const { auc, honest, labelled } = checkLabels(chosen)!;
    const counts = [labelled, honest].map((kind) => `${kind.flagged} of ${kind.players}`);
    return [name, formatEstimate(auc, (value) => value.toFixed(3)), ...counts];
  };
  const kinds = [...new Set(players.flatMap(({ label }) => label ?? []))].sort();
  const byTwin = players.map((each) => ({
    ...each,
    score: each.layers.twin,
    flagged: each.layers.twin >= 1,
  }));
  return markdownTable(
    ['Cheats', 'AUC, with its 95% interval', 'Cheats flagged', 'Honest flagged'],
    [
      row('**All**', players),
      ...kinds.map((kind) =>
        row(
          `\`${kind}\``,
          players.filter(({ label = kind }) => label === kind),
        ),
      ),
      row("All, by the twin's layer alone", byTwin),
    ],
  );
}

if (values.honest) await writeResults('simulated cheats', await simulated(values.honest));
if (values.labelled) await writeResults('real cheats', await real(values.labelled));
