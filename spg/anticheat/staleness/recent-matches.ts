import type { Lobby } from './lobby.js';
import { describeStale, findStaleSignals, isCertainlyStale, type StaleSignal } from './stale-signals.js';

/** Tells a match's monitor which signals are stale. */
export interface Staleness {
  /** Is called whenever a lobby has new tallies. */
  update(lobby: Lobby): void;
  readonly signals: readonly StaleSignal[];
}

/** More matches would take longer to notice a patch, and fewer might be mostly cheats by chance. */
const MAX_MATCHES = 12;

/** Follows whether the model is stale in live play, by the matches that were assessed last, ended ones included. */
export class RecentMatches implements Staleness {
  signals: StaleSignal[] = [];
  private readonly lobbies = new Set<Lobby>();
  private announced = 'fits';

  update(lobby: Lobby): void {
    const { lobbies } = this;
    lobbies.delete(lobby);
    lobbies.add(lobby);
    if (lobbies.size > MAX_MATCHES) lobbies.delete(lobbies.values().next().value!);
    this.signals = findStaleSignals([...lobbies], this.signals);
  }

  /** A sentence for the log, if the model has become stale or fit since the last call. */
  takeNotice(): string | undefined {
    const { signals } = this;
    const doubt = isCertainlyStale(signals) ? 'stale' : 'doubted';
    const state = signals.length > 0 ? doubt : 'fits';
    if (state === this.announced) return undefined;
    this.announced = state;
    return state === 'fits'
      ? 'The model fits most players again, so every signal can raise a flag.'
      : describeStale(signals);
  }
}
