import { type ColumnSpec, columnSpecs } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import { computeTimeScales, type TimeScales } from '../timing.js';

/** What training measures of a game's rows. The model keeps it. */
export interface DataProfile {
  /** The usual number of ticks between a player's rows. */
  spacing: number;
  /** A move faster than this, in units a tick, is a teleport. Null if none is known to be. */
  teleportSpeed: number | null;
  /** For each column, the categories that have a meaning to the networks, commonest first. */
  vocabularies: string[][];
}

/** As many as bitwise operators reach. */
export const FLAGS_PER_CELL = 30;

/**
 * A stored row holds each column's last value heard, then a bit for each column whose cell was empty, and last a bit
 * for whether the server had corrected the player.
 */
export class RowFormat {
  readonly profile: DataProfile;
  readonly columns: ColumnSpec[];
  /** The position columns' places. */
  readonly axes: number[];
  /** The category columns' places. */
  readonly categories: number[];
  readonly timing: TimeScales;
  readonly inputCount: number;
  readonly width: number;
  private readonly codes: Map<string, number>[];

  /** With no profile, it is that of a game that nothing has been trained on. */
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
    this.codes = this.profile.vocabularies.map((texts) => new Map(texts.map((text, at) => [text, at])));
  }

  /** A category's place in its column's vocabulary, or NaN for one that training did not see. */
  codeOf(column: number, text: string): number {
    return this.codes[column]!.get(text) ?? NaN;
  }
}
