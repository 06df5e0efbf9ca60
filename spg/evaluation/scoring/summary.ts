import type { GapLengthScore, MethodErrors } from './gaps.js';
import type { OneTickErrors } from './prediction-error.js';

/** `twin` is null if one of the twin's AIMs has failed, since the error is then not the twin's own. */
export type ReportedErrors = Omit<MethodErrors, 'twin'> & { twin: number | null };

export interface ReportedGapScore extends Omit<GapLengthScore, 'meanError'> {
  /** The mean error of each method over these gaps. */
  meanError: ReportedErrors;
}

/** The `Summary` output of spg-online, which is sent when the match ends. */
export interface MatchSummary {
  /** How many ticks were played. */
  ticks: number;
  /** How many ticks sent their game state (GS) more than one tick after its deadline. */
  lateTicks: number;
  /** One hash over the final state of every tick. */
  stateHash: string;
  /** Counts of inputs, with one for each player and tick. */
  inputs: {
    /** How many inputs were due. */
    expected: number;
    /** How many were absent at their deadline. This is `fromTwin` + `repeated` + `neutral`. */
    missing: number;
    /** How many missing inputs the twin stood in for. */
    fromTwin: number;
    /** How many were replaced by the player's last input. */
    repeated: number;
    /** How many were replaced by an input at rest. */
    neutral: number;
    /** How many rows of input the gateway refused. */
    refused: number;
  };
  /**
   * For `twin`, `repeatLast`, `deadReckoning` and `hold`, the mean distance between where the method puts a player whose
   * input is missing and where the true input would have. All are 0 if `scoredTicks` is 0. `twin` is null if one of its
   * AIMs has failed, which means that it answered no check, or none of the last six.
   */
  meanError: ReportedErrors;
  /** How many missing inputs the errors were measured on: those of living bots, in the first 30 ticks of a gap. */
  scoredTicks: number;
  /** The same errors, by the whole length of the gap. */
  byGapLength: ReportedGapScore[];
  /** The `count` of rollbacks, and the `ticks` that were simulated again. */
  rollbacks: { count: number; ticks: number };
  /** How the twin did. */
  twin: {
    /** How many ticks had a player who needed the twin: one whose input was corrected, or missing for at most 30 ticks. */
    neededTicks: number;
    /** How many of those ticks had no answer for a player who needed the twin. */
    missedTicks: number;
    /** The error of the twin's periodic checks against the real game state, by column. */
    oneTickError: OneTickErrors;
  };
  /** The time from a tick's deadline to its game state: the `median`, `p99` and `max`, to three significant digits. */
  tickDelayMs: { median: number; p99: number; max: number };
}
