// What the rules that guess at a column share.
import type { InputColumn, StateColumn } from '../../game/layout.generated.js';
import type { ColumnStats } from '../statistics.js';
import type { SurveyedColumn } from './survey.js';

export interface ColumnGuess {
  column: string;
  /** With neither of these, the column is left out. */
  input?: InputColumn;
  state?: StateColumn;
  reason: string;
  /** What only someone who knows the game can confirm. */
  check?: string | undefined;
}

/** What the other columns say about one. */
interface Neighbours {
  isAmongInputs: boolean;
  isNextToInput: boolean;
  /** The other columns of its vector, such as "rot_y" for "rot_x". */
  siblings: SurveyedColumn[];
  /** The end of the range that the pedals have, if they are analogue. */
  pedalMax: number | undefined;
}
export const NO_NEIGHBOURS: Neighbours = {
  isAmongInputs: false,
  isNextToInput: false,
  siblings: [],
  pedalMax: undefined,
};

export type GuessRule = (
  column: SurveyedColumn,
  neighbours: Neighbours,
) => Omit<ColumnGuess, 'column'> | undefined;

/** Whole numbers with at most this many values are taken for codes. */
export const FEW_VALUES = 16;
/** A column is smooth if its mean change is under this share of its range. */
const SMOOTH = 0.05;
export const range = ({ min, max }: ColumnStats): number => max - min;
export const changeCount = ({ rises, falls }: ColumnStats): number => rises + falls;
export const roughness = (stats: ColumnStats): number => stats.travel / changeCount(stats) / range(stats);
export const formatRange = ({ min, max }: ColumnStats): string =>
  `${Number(min.toPrecision(7))} to ${Number(max.toPrecision(7))}`;

export function isBinary({ isText, stats }: SurveyedColumn): boolean {
  return !isText && stats.isWhole && stats.min >= 0 && stats.max <= 1;
}

export function movesSmoothly({ isText, stats }: SurveyedColumn): boolean {
  return !isText && stats.distinct > FEW_VALUES && roughness(stats) < SMOOTH;
}
