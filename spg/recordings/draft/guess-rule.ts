// The types and helpers shared by the rules that guess what a column is.
import type { InputColumn, StateColumn } from '../../game/layout.generated.js';
import type { ColumnStats } from '../statistics.js';
import type { SurveyedColumn } from './survey.js';

export interface ColumnGuess {
  column: string;
  /** If neither `input` nor `state` is set, the column is left out. */
  input?: InputColumn;
  state?: StateColumn;
  reason: string;
  /** A question that only someone who knows the game can answer. */
  check?: string | undefined;
}

/** What a rule says of a column. */
export type RuleResult = Omit<ColumnGuess, 'column'>;

/** What the other columns say about one. */
export interface Neighbours {
  /** Whether the column stands in the part of the header where the inputs are. */
  isAmongInputs: boolean;
  isNextToInput: boolean;
  /** The other columns of its vector, such as "rot_y" for "rot_x". */
  siblings: SurveyedColumn[];
  /** The maximum of the pedals' range, if they are analogue. */
  pedalMax: number | undefined;
}
export const NO_NEIGHBOURS: Neighbours = {
  isAmongInputs: false,
  isNextToInput: false,
  siblings: [],
  pedalMax: undefined,
};

/** A rule returns its guess, or undefined to leave the column to the next rule. */
export type GuessRule = (column: SurveyedColumn, neighbours: Neighbours) => RuleResult | undefined;

/** Whole numbers with at most this many values are taken for codes. */
export const FEW_VALUES = 16;
/** A column is smooth if its mean change is below this share of its range. */
const MAX_SMOOTH_ROUGHNESS = 0.05;
export const range = ({ min, max }: ColumnStats): number => max - min;
export const changeCount = ({ rises, falls }: ColumnStats): number => rises + falls;
/** The mean size of a column's changes, as a share of its range. */
export const roughness = (stats: ColumnStats): number => stats.travel / changeCount(stats) / range(stats);
export const formatRange = ({ min, max }: ColumnStats): string =>
  `${Number(min.toPrecision(7))} to ${Number(max.toPrecision(7))}`;

export function isBinary({ isText, stats }: SurveyedColumn): boolean {
  return !isText && stats.isWhole && stats.min >= 0 && stats.max <= 1;
}

export function movesSmoothly({ isText, stats }: SurveyedColumn): boolean {
  return !isText && stats.distinct > FEW_VALUES && roughness(stats) < MAX_SMOOTH_ROUGHNESS;
}
