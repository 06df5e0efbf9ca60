// What the rules that guess at a column share.
import type { InputColumn, StateColumn } from '../../game/layout.generated.js';
import type { ColumnFacts } from '../measure.js';
import type { SurveyedColumn } from './survey.js';

export interface Guess {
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
export const ALONE: Neighbours = {
  isAmongInputs: false,
  isNextToInput: false,
  siblings: [],
  pedalMax: undefined,
};

export type Rule = (column: SurveyedColumn, neighbours: Neighbours) => Omit<Guess, 'column'> | undefined;

/** Whole numbers with at most this many values are taken for codes. */
export const FEW_VALUES = 16;
/** A column is smooth if its mean change is under this share of its range. */
const SMOOTH = 0.05;
export const range = ({ min, max }: ColumnFacts): number => max - min;
export const changes = ({ rises, falls }: ColumnFacts): number => rises + falls;
export const roughness = (facts: ColumnFacts): number => facts.travel / changes(facts) / range(facts);
export const bounds = ({ min, max }: ColumnFacts): string =>
  `${Number(min.toPrecision(7))} to ${Number(max.toPrecision(7))}`;

export function isBinary({ isText, facts }: SurveyedColumn): boolean {
  return !isText && facts.isWhole && facts.min >= 0 && facts.max <= 1;
}

export function moves({ isText, facts }: SurveyedColumn): boolean {
  return !isText && facts.distinct > FEW_VALUES && roughness(facts) < SMOOTH;
}
