// The interface between the GSE and the twin. It holds only types, because the GSE also runs in a browser, with no
// twin.
import type { Frame, GSp, Scenes } from '../../game/messages/wire.generated.js';

/** Read access to a match's recent frames and inputs. */
export interface MatchView {
  latest: Frame;
  frameAt(tick: number): Frame | undefined;
  /** Writes the player's real input for that frame to the start of `into`. Returns false if it has not arrived. */
  readInput(player: number, frame: Frame, into: Float64Array): boolean;
}

/** A player for whom the twin is to stand in. Its keys are part of the GSE's stored snapshot. */
export interface PredictionNeed {
  player: number;
  /** The tick of the player's last input. */
  tick: number;
  /** Whether that tick has been simulated with that input. When a rollback makes this true, the twin is asked again. */
  isMended: boolean;
  wantsState: boolean;
}

/** Gives a state column's predicted value. For a position column, that is the move within the tick. */
export type PredictedState = (column: string) => number;

/** What the twin predicts for one player at one tick. */
export interface PredictedTick {
  inputs: number[];
  /** It is absent if the state was not requested, or if an AI AIM did not answer. */
  stateOf?: PredictedState;
}

/** A player's latest request to the twin, with its answer once that has arrived. */
export interface TwinRequest extends PredictionNeed {
  /** The tick at which it was sent. */
  askedAt: number;
  answer?: { message: GSp; scene: number };
}

/** It is plain data, and its keys are part of the GSE's stored snapshot. */
export interface TwinFeedState {
  /** How many requests have been sent. */
  questions: number;
  byPlayer: Map<number, TwinRequest>;
}

export interface TwinSource {
  state: TwinFeedState;
  /** How many ticks back it reads a match. */
  readonly historyTicks: number;
  /** The requests to send for these needs. A need that has already been requested is left out. */
  requestsFor(needs: PredictionNeed[], match: MatchView): Scenes[];
  /** The periodic check of the twin, if one is due at the match's latest tick. */
  healthCheck(match: MatchView): Scenes[];
  receive(message: GSp): void;
  /** The prediction for `tick` that was made from `lastInputTick`, or undefined if it has not arrived. */
  predictionFor(player: number, lastInputTick: number, tick: number): PredictedTick | undefined;
}
