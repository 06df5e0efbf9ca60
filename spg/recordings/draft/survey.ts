// Reads all of a recording's rows by a drafted mapping, and gathers what the rules need to guess at each column.
import { dataFiles } from '../files/data-files.js';
import { sourcesOf } from '../mapping/columns.js';
import type { MatchEntry } from '../recording.js';
import type { ColumnReadSpec, ReadSpec } from '../rows/cell-readers.js';
import { readMatches, type ReadOptions, withProgress } from '../rows/read-matches.js';
import { type ColumnStats, measureRecording } from '../statistics.js';
import type { SourceFile } from '../tables/read-table.js';
import { columnsInRadians } from './angle-unit.js';
import { type CellCounts, countCells } from './cell-counts.js';
import type { MappingDraft } from './draft-mapping.js';
import { statedUnit } from './find-clock.js';
import { collectSteps, type RowSteps } from './tick-rate.js';
import { looksLike, stemOf } from './vocabulary.js';

export interface SurveyedColumn {
  name: string;
  isText: boolean;
  /**
   * The size of a full turn, if the column is an angle of a quaternion or the row of units says that it is an angle.
   */
  period?: number | undefined;
  /** Whether the column is named like an angle, and follows the direction of travel as radians would. */
  turnsInRadians?: boolean;
  stats: ColumnStats;
}

export interface ColumnSurvey {
  steps: RowSteps;
  /** The columns in the order of the header, each with its statistics or with the reason why it is left out. */
  columns: (SurveyedColumn | { name: string; leftOut: string })[];
  label: string | undefined;
  corrected: string | undefined;
  /** A column that is named like a position but holds text, with the start of one of its cells. */
  unreadPosition: { name: string; cell: string } | undefined;
}

function statedPeriod(name: string, { mapping, units }: MappingDraft): number | undefined {
  if (mapping.columns?.[name]?.angle) return 2 * Math.PI;
  const unit = units.get(sourcesOf(name, mapping)[0]!) ?? '';
  if (/^\W*(deg(rees?)?|°)\W*$/i.test(unit)) return 360;
  return /^\W*rad(ians?)?\W*$/i.test(unit) ? 2 * Math.PI : undefined;
}

/** The angles that are derived from a transform share their source with its position. */
function isPosition(name: string, { positions, mapping }: MappingDraft): boolean {
  return positions.includes(sourcesOf(name, mapping)[0]!) && !looksLike(name, 'angle');
}

function indexesWhere(columns: CellCounts[], test: (column: CellCounts) => boolean): number[] {
  return columns.flatMap((column, index) => (test(column) ? [index] : []));
}

/** Reads the usable columns, and after them any column of times that stands beside the ticks. */
function readSpecFor(
  draft: MappingDraft,
  usable: CellCounts[],
  time: string | undefined,
  label: string | undefined,
): ReadSpec {
  const { mapping, clocks, positions } = draft;
  const columns = usable.map(({ name, isText }): ColumnReadSpec => ({
    name,
    isCategory: isText,
    isPosition: !isText && isPosition(name, draft),
  }));
  if (time !== undefined) columns.push({ name: time, isTime: true });
  const unit = mapping.time === undefined ? {} : { timeUnit: statedUnit(clocks.time!) ?? 's' };
  return { columns, label, positions, mapping: { ...mapping, ...unit } };
}

/** Measures the usable columns, which come first among the columns of `matches`. */
async function measureColumns(
  matches: MatchEntry[],
  usable: CellCounts[],
  draft: MappingDraft,
  warn: (message: string) => void,
): Promise<SurveyedColumn[]> {
  // The tick rate is not known yet, and with an infinite one no step counts as a hole.
  const { columns } = await measureRecording(matches, Infinity);
  const angles = indexesWhere(usable, ({ name, isText }) => !isText && looksLike(name, 'angle'));
  // The ground is the plane of the two axes along which the players travel most.
  const groundAxes = indexesWhere(usable, ({ name }) => isPosition(name, draft))
    .sort((a, b) => columns[b]!.travel - columns[a]!.travel)
    .slice(0, 2);
  const inRadians = await columnsInRadians(matches, angles, groundAxes);
  return usable.map(({ name, isText }, index) => {
    const stats = columns[index]!;
    const outliers = isText ? [] : stats.dropOutliers();
    if (outliers.length > 0)
      warn(`column "${name}": the guess leaves out ${outliers.join(', ')}, far from every other value.`);
    return {
      name,
      isText,
      period: statedPeriod(name, draft),
      turnsInRadians: inRadians.includes(index),
      stats,
    };
  });
}

/** Reads the files twice: first to tell numbers from text, and then as a recording, to see how each column changes. */
export async function surveyColumns(
  recordingName: string,
  files: SourceFile[],
  draft: MappingDraft,
  options: ReadOptions,
): Promise<ColumnSurvey> {
  const passOptions = (startShare: number): ReadOptions => ({
    ...options,
    onProgress: (share) => options.onProgress?.(startShare + share / 2),
  });
  const { mapping, clocks } = draft;
  const counted = await countCells(withProgress(dataFiles(files, mapping.ending), passOptions(0)), draft);
  const labels = counted.columns.filter((column) => column.isLabel(counted.files));
  const label = labels.find(({ name }) => looksLike(name, 'label')) ?? labels[0];
  const corrected = counted.columns.find(
    (column) => looksLike(column.name, 'correction') && column.isZeroOrOne,
  );
  const others = counted.columns.filter((column) => column !== label && column !== corrected);
  const usable = others.filter((column) => !column.reasonToLeaveOut(counted.files));
  const time =
    clocks.tick &&
    others.find((column) => column.name === clocks.time?.name && column.files === counted.files);

  const spec = readSpecFor(draft, usable, time?.name, label?.name);
  const recording = await readMatches(recordingName, files, spec, passOptions(0.5));
  try {
    const warn = (message: string): void => options.onWarning?.(`${recordingName}: ${message}`);
    const measured = await measureColumns(recording.matches, usable, draft, warn);
    const columns = others.map((column) => {
      const leftOut = column.reasonToLeaveOut(counted.files);
      return leftOut ? { name: column.name, leftOut } : measured[usable.indexOf(column)]!;
    });
    const positions = indexesWhere(usable, ({ name }) => isPosition(name, draft));
    const steps = await collectSteps(recording.matches, time ? usable.length : undefined, positions);
    const unread = others.find(({ name, isText }) => isText && looksLike(stemOf(name) ?? name, 'position'));
    const unreadPosition = unread && { name: unread.name, cell: unread.firstText! };
    return { steps, columns, label: label?.name, corrected: corrected?.name, unreadPosition };
  } finally {
    await recording.close();
  }
}
