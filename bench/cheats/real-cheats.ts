// Real cheats, which people have labelled.
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { checkLabels } from '../../spg/anticheat/audit/audit-play.js';
import type { Audit, PlayerAudit } from '../../spg/anticheat/audit/result.js';
import { formatEstimate } from '../../spg/evaluation/report/wording.js';
import { aif } from '../run-commands.js';
import { markdownTable } from '../tables.js';
import type { TargetRow } from './target-row.js';
import { type Training, trainModel } from './test-play.js';

const MIN_AUC = 0.8;

/** The same test play, audited by a model that was trained with the labels and by one that never saw them. */
export type RealCheatAudits = Record<'withLabels' | 'withoutLabels', PlayerAudit[]>;

/** Copies a recording without its declaration of a label, so that its cheats pass for honest play. */
async function withoutLabels(source: string, copy: string): Promise<string> {
  const isData = (path: string): boolean => !path.endsWith('recording.json');
  await cp(source, copy, { recursive: true, filter: isData });
  const layout = JSON.parse(await readFile(join(source, 'recording.json'), 'utf8')) as object;
  await writeFile(join(copy, 'recording.json'), JSON.stringify({ ...layout, label: undefined }));
  return copy;
}

export async function auditRealCheats(
  name: string,
  game: string,
  training: Training,
): Promise<RealCheatAudits> {
  const auditWith = async (modelName: string, source: string): Promise<PlayerAudit[]> => {
    const model = await trainModel(modelName, source, training);
    return ((await aif('audit', join(game, 'test'), '--model', model)) as Audit).players;
  };
  const train = join(game, 'train');
  return {
    withLabels: await auditWith(name, train),
    withoutLabels: await auditWith(
      `${name}-unlabelled`,
      await withoutLabels(train, join(training.folder, `${name}-play`)),
    ),
  };
}

function figuresOf(players: PlayerAudit[]): {
  auc: number;
  cells: [auc: string, cheats: string, honest: string];
} {
  const { auc, honest, labelled } = checkLabels(players)!;
  const [cheats, others] = [labelled, honest].map((kind) => `${kind.flagged} of ${kind.players}`);
  return { auc: auc!.value, cells: [formatEstimate(auc, (value) => value.toFixed(2)), cheats!, others!] };
}

export function realCheatRows(game: string, audits: RealCheatAudits): TargetRow[] {
  const { auc, cells } = figuresOf(audits.withoutLabels);
  const [estimate, cheatsFlagged, honestFlagged] = cells;
  return [
    {
      test: `${game}, with no labels in training`,
      players: 'real',
      cheats: 'real',
      target: `AUC ${MIN_AUC.toFixed(2)}`,
      result: `AUC ${estimate}, ${cheatsFlagged} flagged`,
      honestFlagged,
      isMet: auc >= MIN_AUC,
    },
  ];
}

export function realCheatTable(audits: RealCheatAudits): string {
  const kinds = [...new Set(audits.withLabels.flatMap(({ label }) => label ?? []))].sort();
  const ofKind = (players: PlayerAudit[], kind: string): PlayerAudit[] =>
    players.filter(({ label = kind }) => label === kind);
  const rowsOf = (name: string, players: PlayerAudit[]): string[][] =>
    kinds.map((kind) => [name, `\`${kind}\``, ...figuresOf(ofKind(players, kind)).cells]);
  return markdownTable(
    ['Training', 'Cheats', 'AUC, with its 95% interval', 'Cheats flagged', 'Honest flagged'],
    [
      ['With labels', '**All**', ...figuresOf(audits.withLabels).cells],
      ...rowsOf('With labels', audits.withLabels),
      ...rowsOf('No labels', audits.withoutLabels),
    ],
  );
}
