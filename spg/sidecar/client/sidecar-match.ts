import { playerName } from '../../game/player-name.js';
import type { PositionCheck } from '../../game/position-check.js';
import type {
  PlayerId,
  PlayerIds,
  PlayerRow,
  PlayerVerdict,
  Reply,
  TickRequest,
  UnseenCategory,
} from '../protocol.generated.js';
import { PROTOCOL_VERSION } from '../protocol.js';
import { type AcceptedRequest, TickCounter } from '../ticks/tick-counter.js';
import { ageOf } from '../ticks/tick-wrap.js';
import { type SidecarConnection, SidecarError } from './connection.js';
import { Departures } from './departures.js';
import { Lookahead } from './lookahead.js';
import { type StandIn, type StandInOptions, TrackedPlayer } from './tracked-player.js';

export type MatchVerdict<Id extends PlayerId = string> = Omit<PlayerVerdict, 'player'> & {
  match: string;
  player: Id;
};
export type MatchUnseen = UnseenCategory & { match: string };

export interface SidecarMatchOptions<Id extends PlayerId> extends StandInOptions {
  /** A client's matches share it, so that wrong `positions` are reported once. */
  positionCheck: PositionCheck;
  leadTicks: number;
  prefetch: boolean;
  ids?: PlayerIds;
  onError(error: SidecarError): void;
  onVerdict?: (verdict: MatchVerdict<Id>) => void;
  onUnseen(unseen: MatchUnseen): void;
}

/**
 * A prediction that has waited this long in the sidecar is for a tick long past, and only slows its recovery.
 */
const TIMEOUT_MS = 1000;
/** The sidecar's `maxAhead` at 60 ticks a second. The client does not know the game's rate. */
const NEAR_TICKS = 300;

const isId = (id: unknown): boolean => typeof id === 'string' || Number.isSafeInteger(id);

/** The sidecar names any other bad id, but JSON cannot carry a bigint to it. */
function refuseBigint(player: PlayerId): void {
  if (typeof player === 'bigint') playerName(player);
}

/** One match, as its server sees it. No method waits or throws. */
export class SidecarMatch<Id extends PlayerId = string> {
  /** By id as text. Each round has a new map, so replies to an earlier round's requests cannot reach it. */
  private players = new Map<string, TrackedPlayer<Id>>();
  private counter = new TickCounter(NEAR_TICKS);
  private readonly departures = new Departures();
  private readonly lookahead: Lookahead;
  private round: TickRequest['round'];
  /** The players in the last step's rows, if that step is held on probation. They get no stand-ins. */
  private heldPlayers = new Set<string>();

  constructor(
    readonly id: string,
    private readonly connection: SidecarConnection,
    private readonly options: SidecarMatchOptions<Id>,
  ) {
    this.lookahead = new Lookahead(options.leadTicks);
  }

  /** Sends the rows of the players whose input arrived, and gives a stand-in for each of the others. */
  step(tick: number, rows: readonly PlayerRow[]): StandIn<Id>[] {
    this.guard(() => this.sendTick(tick, rows));
    return this.standIns(tick);
  }

  /** The stand-ins again, with any prediction that has come since `step`. */
  standIns(tick: number): StandIn<Id>[] {
    if (!Number.isSafeInteger(tick)) return [];
    const now = this.counter.unwrap(tick);
    return [...this.players]
      .filter(([player, tracked]) => tracked.tick < now && !this.heldPlayers.has(player))
      .map(([, tracked]) => ({ ...tracked.standIn(now), tick }));
  }

  /** The player gets no more stand-ins. Whoever next has a row under their id starts afresh. */
  leave(player: Id): void {
    this.guard(() => refuseBigint(player));
    this.players.delete(String(player));
    if (isId(player)) this.departures.add(player);
  }

  /**
   * Declares that the next step begins a new round. Without this, the sidecar has to infer it from the ticks.
   */
  newRound(): void {
    this.reset();
    this.round = crypto.randomUUID();
  }

  end(): void {
    this.reset();
    this.departures.clear();
    this.guard(() =>
      this.connection.send({ version: PROTOCOL_VERSION, type: 'end', match: this.id }, (reply) =>
        this.notify(reply),
      ),
    );
  }

  private sendTick(tick: number, rows: readonly PlayerRow[]): void {
    if (!Number.isSafeInteger(tick))
      throw new SidecarError('invalid', `a tick must be a whole number, but is ${String(tick)}.`);
    const { ids } = this.options;
    const head = {
      version: PROTOCOL_VERSION,
      type: 'tick',
      match: this.id,
      tick,
      round: this.round,
      ids,
    } as const;
    const request = { ...head, players: [...rows] };
    const placement = this.counter.place(request);
    if (placement.order === 'restart') this.reset(this.counter.nextRound());
    const accepted = this.counter.accept(request, placement);
    for (const each of accepted) this.trackRows(each);
    this.heldPlayers = new Set(accepted.length > 0 ? [] : rows.map(({ player }) => String(player)));

    const now = this.counter.unwrap(tick);
    if (accepted.length > 0) this.lookahead.addStep(this.counter.tick);
    for (const { player } of rows) refuseBigint(player);
    // The sidecar applies a request's rows before its `left`. If an id is reused, the departure must
    // therefore go first, in a request of its own.
    if (rows.some(({ player }) => this.departures.has(player))) this.send({ ...head, want: [] }, now);
    this.send({ ...request, ...this.wanted(now), timeoutMs: TIMEOUT_MS }, now);
  }

  /**
   * Whom to predict, and when. The players are listed explicitly, so it does not matter if the sidecar has
   * missed a departure.
   */
  private wanted(now: number): Pick<TickRequest, 'want' | 'ahead'> {
    const { lead, nextStep } = this.lookahead;
    // Any player may fall silent at the next step, and by then it is too late to ask.
    const isPrefetching = this.options.prefetch && lead > 0;
    const nearest = isPrefetching ? Math.min(nextStep, lead) : lead;
    const want = [...this.players.values()]
      .filter(({ tick }) => tick < now || (isPrefetching && tick === now))
      .filter(({ tick }) => now + nearest - tick <= this.options.maxGapTicks)
      .map(({ player }) => player);
    return { want, ahead: nearest < lead ? [nearest, lead] : lead };
  }

  private trackRows({ request, tick }: AcceptedRequest): void {
    const rows = request.players!.map((row) => ({ row, age: ageOf(row.tick ?? request.tick, request.tick) }));
    for (const { row, age } of rows.sort((a, b) => b.age - a.age)) {
      if (!(age >= 0) || !isId(row.player)) continue;
      const player = String(row.player);
      if (!this.players.has(player))
        this.players.set(player, new TrackedPlayer(row.player as Id, this.options));
      this.players.get(player)!.addRow(row, tick - age);
      this.guard(() => this.checkPositions(tick, row));
    }
  }

  private checkPositions(tick: number, { state }: PlayerRow): void {
    const missing = this.options.positionCheck.missingAxes(tick, state);
    if (!missing) return;
    const given = Object.keys(state ?? {}).join(', ') || 'nothing';
    throw new TypeError(
      `positions: the rows have no number for ${missing.join(', ')}, so players stand still without the sidecar. Name the position columns of "state", which has ${given}.`,
    );
  }

  /** `now` is the request's tick, unwrapped. */
  private send(request: TickRequest, now: number): void {
    const { left, settle } = this.departures.take();
    const { players, counter } = this;
    const onReply = (reply: Reply): void => {
      settle(reply);
      for (const each of reply.type === 'predictions' ? reply.predictions : []) {
        // Until the sidecar knows of a departure, it predicts the player who left, and not the next one with
        // that id.
        if (this.departures.has(each.player)) continue;
        players
          .get(String(each.player))
          ?.addPrediction({ ...each, tick: now + each.tick - request.tick }, counter.tick);
      }
      this.notify(reply);
    };
    try {
      this.connection.send({ ...request, left }, onReply, settle);
    } catch (error) {
      settle();
      throw error;
    }
  }

  /** Passes a reply's verdicts and unseen values to the server's callbacks. */
  private notify(reply: Reply): void {
    if (reply.type !== 'predictions' && reply.type !== 'ended') return;
    const { options, id: match } = this;
    for (const verdict of reply.verdicts ?? []) {
      // The slot may already be someone else's, so a flag on a player who has left asks for no action.
      const hasLeft = verdict.flagged && options.ids !== 'accounts' && this.departures.has(verdict.player);
      const ending = hasLeft ? ({ action: 'report', ended: 'left' } as const) : {};
      this.guard(() => options.onVerdict?.({ match, ...verdict, ...ending, player: verdict.player as Id }));
    }
    if (reply.type !== 'predictions') return;
    for (const unseen of reply.unseen ?? []) this.guard(() => options.onUnseen({ match, ...unseen }));
  }

  private reset(counter = new TickCounter(NEAR_TICKS)): void {
    this.players = new Map();
    this.counter = counter;
  }

  /** Reports any exception to `onError`, so that none reaches the server's tick. */
  private guard(action: () => void): void {
    try {
      action();
    } catch (cause) {
      const message = `match "${this.id}": ${(cause as Error).message}`;
      this.options.onError(
        new SidecarError(cause instanceof SidecarError ? cause.code : 'invalid', message, { cause }),
      );
    }
  }
}
