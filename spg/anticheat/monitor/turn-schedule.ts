import { noise } from '../../../netcode/random.js';

/**
 * Why a player is judged in a turn. The `panel` is a random sample that is judged without a break, so that it has as
 * much evidence as any suspect. Only its members may vote on whether the model is stale: suspects are picked for
 * departing from the model, and the rest have too little evidence to notice a patch in time.
 */
export type Role = 'panel' | 'suspect' | 'regular';

/** It is plain data, and snapshots store these keys. */
export interface ScheduleState<Key> {
  /** Whoever knows the seed knows the order of the turns. */
  seed: number;
  draws: number;
  turn: number;
  /** The place in the queue that was served last. Its whole part counts the rounds. */
  served: number;
  /** Each player's place in the queue. */
  places: Map<Key, number>;
  /** The turn in which each suspect was last judged, or became a suspect. */
  waitingSince: Map<Key, number>;
  /** The longest-serving member comes first. */
  panel: Key[];
}

/** The panel takes this share of the budget, up to this size. One member is replaced after this many turns. */
const PANEL = { share: 1 / 4, maxSize: 8, replacementTurns: 8 };

export function newScheduleState<Key>(seed: number): ScheduleState<Key> {
  return { seed, draws: 0, turn: 0, served: 0, places: new Map(), waitingSince: new Map(), panel: [] };
}

/**
 * Picks who is judged in each turn, when only `budget` can be at a time. A key stands for a player, or for a match.
 * Suspects get up to half of the places outside the panel. The others go round everyone, in a new random order each
 * round, and nothing that a player does changes that order.
 */
export class TurnSchedule<Key> {
  private readonly panelSize: number;

  constructor(
    private readonly budget: number,
    readonly state: ScheduleState<Key>,
  ) {
    this.panelSize = Math.min(PANEL.maxSize, Math.floor(PANEL.share * budget));
  }

  /** Each of a fixed set of players is judged in any run of this many turns: two rounds, at the slowest pace. */
  maxTurnsBetween(players: number): number {
    return players <= this.budget ? 1 : Math.ceil((2 * players) / this.reservedPlaces);
  }

  /**
   * Picks `budget` of the players, or all of them, who then all count as the panel. `suspicionOf` is 0 for a player who
   * is no suspect, and at most 1. Suspects who outnumber their places are judged in proportion to it.
   */
  nextTurn(players: readonly Key[], suspicionOf: (player: Key) => number): Map<Key, Role> {
    const queue = this.queueOf(players);
    this.state.turn++;
    if (players.length <= this.budget) return new Map(players.map((player) => [player, 'panel']));

    const picked = new Map<Key, Role>(this.remainingPanel().map((player) => [player, 'panel']));
    const fillFromQueue = (size: number, role: Role): void => {
      while (picked.size < size) {
        const player = this.serve(queue.pop()!);
        if (!picked.has(player)) picked.set(player, role);
      }
    };
    fillFromQueue(this.panelSize, 'panel');
    this.state.panel = [...picked.keys()];
    fillFromQueue(this.panelSize + this.reservedPlaces, 'regular');
    for (const player of this.rankSuspects(players, suspicionOf))
      if (picked.size < this.budget && !picked.has(player)) picked.set(player, 'suspect');
    fillFromQueue(this.budget, 'regular');

    const { waitingSince, turn } = this.state;
    for (const player of picked.keys()) if (waitingSince.has(player)) waitingSince.set(player, turn);
    return picked;
  }

  /** The places that suspects never get. */
  private get reservedPlaces(): number {
    return Math.ceil((this.budget - this.panelSize) / 2);
  }

  /** The players with the next to be served last. A newcomer gets a random place within one round from now. */
  private queueOf(players: readonly Key[]): Key[] {
    const { state } = this;
    const entries = players.map((player): [Key, number] => [
      player,
      state.places.get(player) ?? state.served + this.random(),
    ]);
    state.places = new Map(entries);
    return entries.sort((a, b) => b[1] - a[1]).map(([player]) => player);
  }

  /** Moves a player to a random place in the next round. */
  private serve(player: Key): Key {
    const { state } = this;
    state.served = state.places.get(player)!;
    state.places.set(player, Math.floor(state.served) + 1 + this.random());
    return player;
  }

  private remainingPanel(): Key[] {
    const { panel, places, turn } = this.state;
    const present = panel.filter((player) => places.has(player));
    return present.slice(turn % PANEL.replacementTurns === 0 ? 1 : 0, this.panelSize);
  }

  /** A suspect's claim grows as they wait, so that accomplices with higher scores cannot keep them out. */
  private rankSuspects(players: readonly Key[], suspicionOf: (player: Key) => number): Key[] {
    const { state } = this;
    const suspects = players.filter((player) => suspicionOf(player) > 0);
    state.waitingSince = new Map(
      suspects.map((player) => [player, state.waitingSince.get(player) ?? state.turn - 1]),
    );
    return suspects
      .map((player) => ({
        player,
        claim: suspicionOf(player) * (state.turn - state.waitingSince.get(player)!),
      }))
      .sort((a, b) => b.claim - a.claim)
      .map(({ player }) => player);
  }

  private random(): number {
    return noise(this.state.seed, this.state.draws++);
  }
}
