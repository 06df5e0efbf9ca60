import { type ColumnSpec, columnSpecs } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import { computeTimeScales, type TimeScales } from '../timing.js';

/** What training measures of a game's rows. A model stores it under the key `outline`. */
export interface DataProfile {
  /** The usual number of ticks between a player's rows. */
  spacing: number;
  /** A move faster than this, in units a tick, is a teleport. Null if that speed is unknown. */
  teleportSpeed: number | null;
  /** For each column, the categories that the networks know, commonest first. Later training adds its own at the end. */
  vocabularies: string[][];
  /**
   * For each column, the codes that came from an earlier model and that the training data lacks. Only a cheat
   * detector's profile has them: its tables were measured without these categories, so to it they are unseen.
   */
  absent?: number[][];
}

/** Flags are packed into a row's cells, and JavaScript's bitwise operators work on signed 32-bit integers. */
export const FLAGS_PER_CELL = 30;

/**
 * The layout of a track's rows. A row holds the last known value of each column, and then bit flags: one for each
 * column whose cell was empty, and a last one that is set if the server had corrected the player.
 */
export class RowFormat {
  readonly profile: DataProfile;
  readonly columns: ColumnSpec[];
  /** The indexes of the position columns. */
  readonly axes: number[];
  /** The indexes of the category columns. */
  readonly categories: number[];
  readonly timing: TimeScales;
  readonly inputCount: number;
  /** How many cells a row takes, with its flags. */
  readonly width: number;
  /** For each column, whether each code of its vocabulary is in the training data. */
  readonly isSeen: boolean[][];
  private readonly codes: Map<string, number>[];

  /** With no profile, the format is that of a game that has no model. */
  constructor(
    readonly layout: Layout,
    profile?: DataProfile,
  ) {
    this.columns = columnSpecs(layout);
    this.profile = profile ?? { spacing: 1, teleportSpeed: null, vocabularies: this.columns.map(() => []) };
    this.axes = this.columns.filter(({ kind }) => kind === 'position').map(({ at }) => at);
    this.categories = this.columns.filter(({ kind }) => kind === 'category').map(({ at }) => at);
    this.timing = computeTimeScales(layout.tickRate, this.profile.spacing);
    this.inputCount = Object.keys(layout.inputs).length;
    this.width = this.columns.length + Math.ceil((this.columns.length + 1) / FLAGS_PER_CELL);
    this.isSeen = this.profile.vocabularies.map((texts, column) =>
      texts.map((_, code) => !profile?.absent?.[column]?.includes(code)),
    );
    this.codes = this.profile.vocabularies.map((texts) => new Map(texts.map((text, at) => [text, at])));
  }

  /** A category's index in its column's vocabulary, or NaN for one that training did not see. */
  codeOf(column: number, text: string): number {
    return this.codes[column]!.get(text) ?? NaN;
  }
}
