import { MAX_ROLLBACK_TICKS } from '../../game/timeline.js';

/**
 * A player may have a burst of 240 late inputs applied, and after that one every eight ticks. A poor link needs less
 * than half of that.
 */
const BURST_INPUTS = 240;
const TICKS_PER_INPUT = 8;
/**
 * An input is free if it is less than this many ticks behind its intended arrival. That is one more than the default
 * input buffer, because a real link's delay can stay that much above its usual value for a minute.
 */
const FREE_DELAY_TICKS = 3;

/** Its keys are part of the GSE's stored snapshot. */
interface PlayerBudget {
  /** The tick at which the budget will be full again. */
  owedUpTo: number;
  /** The recent ticks whose input was over the budget. */
  refused: number[];
}

export type RollbackBudgetState = Map<number, PlayerBudget>;

/**
 * Limits how often each player's late input causes a rollback, with a token bucket that counts in ticks. A client that
 * is always late gains an advantage, because it sees what happened before it chooses its input. An honest client that
 * finds itself late sends earlier.
 */
export class RollbackBudget {
  state: RollbackBudgetState = new Map();

  constructor(private readonly bufferTicks = 2) {}

  /** Charges the player for a late input, and says whether it may be applied. */
  admit(player: number, tick: number, currentTick: number): boolean {
    const delayTicks = currentTick - tick + this.bufferTicks;
    if (delayTicks < FREE_DELAY_TICKS) return true;
    const budget = this.state.get(player) ?? { owedUpTo: currentTick, refused: [] };
    this.state.set(player, budget);
    const fullAtTick = Math.max(currentTick, budget.owedUpTo) + TICKS_PER_INPUT;
    if (fullAtTick - currentTick <= BURST_INPUTS * TICKS_PER_INPUT) {
      budget.owedUpTo = fullAtTick;
      return true;
    }
    const stillInWindow = budget.refused.filter((each) => each >= currentTick - MAX_ROLLBACK_TICKS);
    budget.refused = [...stillInWindow, tick];
    return false;
  }

  /**
   * No rollback applies a refused input, but it still counts as the player's last input when later ones are missing.
   */
  wasRefused(player: number, tick: number): boolean {
    return this.state.get(player)?.refused.includes(tick) === true;
  }
}
