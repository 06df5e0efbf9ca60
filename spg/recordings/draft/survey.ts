import { dataFiles } from '../files/data-files.js';
import { sourcesOf } from '../mapping/columns.js';
import { readMatches, type ReadOptions, withProgress } from '../rows/read-matches.js';
import { type ColumnStats, measureRecording } from '../statistics.js';
import type { SourceFile } from '../tables/read-table.js';
import { columnsInRadians } from './angle-unit.js';
import { countCells } from './cell-counts.js';
import type { MappingDraft } from './draft-mapping.js';
import { statedUnit } from './find-clock.js';
import { type RowSteps, stepsOf } from './tick-rate.js';
import { looksLike, stemOf } from './vocabulary.js';

export interface SurveyedColumn {
  name: string;
  isText: boolean;
  /** It is an angle of a quaternion, or its row of units says so. */
  period?: number | undefined;
  /** It is named like an angle, and turns with the direction of travel as radians would. */
  turnsInRadians?: boolean;
  stats: ColumnStats;
}

export interface ColumnSurvey {
  steps: RowSteps;
  /** In the order of the header. Each can be read, or has the reason why not. */
  columns: (SurveyedColumn | { name: string; leftOut: string })[];
  label: string | undefined;
  corrected: string | undefined;
  /** A column that is named like a position and holds text, with the start of a cell. */
  unreadPosition: { name: string; cell: string } | undefined;
}

function statedPeriod(name: string, { mapping, units }: MappingDraft): number | undefined {
  if (mapping.columns?.[name]?.angle) return 2 * Math.PI;
  const unit = units.get(sourcesOf(name, mapping)[0]!) ?? '';
  if (/^\W*(deg(rees?)?|°)\W*$/i.test(unit)) return 360;
  return /^\W*rad(ians?)?\W*$/i.test(unit) ? 2 * Math.PI : undefined;
}

/** Reads the files twice: to tell numbers from text, and then as a recording, to see how each column moves. */
export async function surveyColumns(
  recordingName: string,
  files: SourceFile[],
  draft: MappingDraft,
  options: ReadOptions,
): Promise<ColumnSurvey> {
  const half = (from: number): ReadOptions => ({
    ...options,
    onProgress: (share) => options.onProgress?.(from + share / 2),
  });
  const { mapping, clocks } = draft;
  const all = await countCells(withProgress(dataFiles(files, mapping.ending), half(0)), draft);
  const labels = all.tallies.filter((tally) => tally.isLabel(all.files));
  const label = labels.find(({ name }) => looksLike(name, 'label')) ?? labels[0];
  const corrected = all.tallies.find((tally) => looksLike(tally.name, 'correction') && tally.isZeroOrOne);
  const tallies = all.tallies.filter((tally) => tally !== label && tally !== corrected);
  const usable = tallies.filter((tally) => !tally.whyLeftOut(all.files));
  // A transform holds a rotation too.
  const isPosition = (column: string): boolean =>
    draft.positions.includes(sourcesOf(column, mapping)[0]!) && !looksLike(column, 'angle');
  const time =
    clocks.tick && tallies.find((tally) => tally.name === clocks.time?.name && tally.files === all.files);
  const spec = {
    columns: [
      ...usable.map(({ name, isText }) => ({
        name,
        isCategory: isText,
        isPosition: !isText && isPosition(name),
      })),
      ...(time ? [{ name: time.name, isTime: true }] : []),
    ],
    label: label?.name,
    positions: draft.positions,
    mapping: {
      ...mapping,
      ...(mapping.time === undefined ? {} : { timeUnit: statedUnit(clocks.time!) ?? 's' }),
    },
  };
  const recording = await readMatches(recordingName, files, spec, half(0.5));
  try {
    const measures = await measureRecording(recording.matches, Infinity);
    const positions = usable.flatMap((tally, at) => (isPosition(tally.name) ? [at] : []));
    const angles = usable.flatMap(({ name, isText }, at) =>
      !isText && looksLike(name, 'angle') ? [at] : [],
    );
    const plane = positions
      .toSorted((a, b) => measures.columns[b]!.travel - measures.columns[a]!.travel)
      .slice(0, 2);
    const inRadians = await columnsInRadians(recording.matches, angles, plane);
    const columns = tallies.map((tally) => {
      const { name, isText } = tally;
      const leftOut = tally.whyLeftOut(all.files);
      if (leftOut) return { name, leftOut };
      const stats = measures.columns[usable.indexOf(tally)]!;
      const wild = isText ? [] : stats.dropOutliers();
      if (wild.length > 0)
        options.onWarning?.(
          `${recordingName}: column "${name}": the guess leaves out ${wild.join(', ')}, far from every other value.`,
        );
      const turnsInRadians = inRadians.includes(usable.indexOf(tally));
      return { name, isText, period: statedPeriod(name, draft), turnsInRadians, stats };
    });
    const steps = await stepsOf(recording.matches, time ? usable.length : undefined, positions);
    const unread = tallies.find(({ name, isText }) => isText && looksLike(stemOf(name) ?? name, 'place'));
    const unreadPosition = unread && { name: unread.name, cell: unread.firstText! };
    return { steps, columns, label: label?.name, corrected: corrected?.name, unreadPosition };
  } finally {
    await recording.close();
  }
}
