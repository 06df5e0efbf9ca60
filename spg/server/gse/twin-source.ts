// What the GSE knows of the twin. It also runs in a browser, where there is none.
import type { Frame, GSp, Scenes } from '../../game/messages/wire.generated.js';

/** What has been heard of a match. */
export interface MatchView {
  latest: Frame;
  frameAt(tick: number): Frame | undefined;
  /** What the player really did in that frame, if it is known. */
  inputAt(player: number, frame: Frame): ArrayLike<number> | undefined;
}

/** A player whom the twin is to stand in for. */
export interface PredictionNeed {
  player: number;
  /** That of their last input. */
  tick: number;
  /** Whether that tick has been simulated with that input. If it is later, that is news. */
  isMended: boolean;
  wantsState: boolean;
}

/** What the twin expects of a player at one tick. */
export interface PredictedTick {
  inputs: number[];
  /** A position is given as the move in that tick. Absent if the state was not asked for, or an AI AIM gave none. */
  stateOf?: (column: string) => number;
}

/** It is plain data, so it can go into a snapshot. */
export interface TwinFeedState {
  questions: number;
  byPlayer: Map<number, PredictionNeed & { askedAt: number; answer?: { message: GSp; scene: number } }>;
}

export interface TwinSource {
  state: TwinFeedState;
  /** How far back it reads a match. */
  readonly historyTicks: number;
  /** The questions that these needs call for. There are none for those that have been asked about. */
  requestsFor(needs: PredictionNeed[], match: MatchView): Scenes[];
  /** The check that is due at the match's latest tick, if one is. */
  healthCheck(match: MatchView): Scenes[];
  receive(message: GSp): void;
  /** For a player who was last heard at `heardTick`. Undefined if no answer from there has come. */
  predictionFor(player: number, heardTick: number, tick: number): PredictedTick | undefined;
}
