import type { TickRequest } from '../protocol.generated.js';
import { RoundDigest, type RowComparison, type SavedDigest, WINDOW_TICKS } from './round-digest.js';
import { modulusBetween, wrapInto } from './tick-wrap.js';

/** Requests in a row that are out of sequence, and go on from one another. */
interface Probation {
  /** As the round counts. */
  fromTick: number;
  toTick: number;
  /** Towards `PROOF`. Each tick adds to it once. */
  weight: number;
  /** The latest of them. */
  requests: TickRequest[];
}

/**
 * Where a request belongs. A `held` one changes nothing yet. A `jump` or a `restart` takes those on probation with it:
 * the first goes on with the round, and the second begins another.
 */
export interface TickPlacement {
  order: 'current' | 'late' | 'held' | 'jump' | 'restart';
  /** As the round counts, which never wraps. */
  tick: number;
  probation?: Probation;
}

/** A request that takes effect, at its tick as the round counts. */
export interface AcceptedRequest {
  request: TickRequest;
  tick: number;
  isLate: boolean;
}

/** It is plain data, so it can go into a snapshot. */
export interface CounterState {
  firstTick: number;
  tick: number;
  /** What the server called `tick`. */
  serverTick: number;
  /** From the request before to the latest. */
  stride: number;
  /** Known once the counter has wrapped. */
  range?: { lowest: number; modulus: number };
  /** The server's own name for the round, and those that it gave to the rounds before. */
  round?: string;
  pastRounds: string[];
  /** The server's last tick of the round before. */
  pastTick?: number;
  probation?: Probation;
}

export type SavedCounter = CounterState & SavedDigest;

/** Each count below divides it, so that weights add up exactly. */
const PROOF = 768;
const JUMP_REQUESTS = 2;
const STRAGGLER_REQUESTS = 24;
/** Far-back ones under the round's own name. A server that was restarted may use a name again. */
const NAMED_REQUESTS = 96;
/**
 * How many requests in a row prove a new round, if their ticks are lower than the latest. An `opening` run begins
 * where a round would. Rounds often open alike, and a server seldom sends all again from the first tick.
 */
const RESTART_REQUESTS: Record<'near' | 'far', Record<RowComparison, { opening: number; other: number }>> = {
  near: {
    conflict: { opening: 1, other: 3 },
    strangers: { opening: 8, other: Infinity },
    repeat: { opening: 8, other: Infinity },
    unheard: { opening: Infinity, other: Infinity },
  },
  far: {
    conflict: { opening: 1, other: 3 },
    strangers: { opening: 1, other: 3 },
    repeat: { opening: 2, other: Infinity },
    unheard: { opening: 8, other: 384 },
  },
};
/** The most that are needed of ticks too old for the window, where a conflict would go unseen. */
const UNCHECKED_REQUESTS = { opening: 2, other: 3 };
/** So that none is lost if what was taken for stragglers was a skip. */
const MAX_HELD_REQUESTS = STRAGGLER_REQUESTS;
const MAX_PAST_ROUNDS = 8;
/** A straggler is at most so many requests after the last that was heard of its round. */
const MAX_STRAGGLER_STRIDES = 16;

/**
 * Follows a server's ticks through one round, and tells a late request, a wrap and a wild tick from a new round. As
 * with RTP's sequence numbers, a far tick is on probation until others go on from it. It looks only at the requests,
 * and not at the time, so a replica that takes them again decides the same.
 */
export class TickCounter {
  private readonly state: CounterState;
  private readonly digest: RoundDigest;

  /** A tick that is within `nearTicks` of the latest is never held for its distance alone. */
  constructor(
    private readonly nearTicks: number,
    saved: Partial<SavedCounter> = {},
  ) {
    const { digests, firstRows, ...state } = saved;
    const unstarted = { firstTick: Infinity, tick: -Infinity, serverTick: NaN, stride: 1, pastRounds: [] };
    this.state = { ...unstarted, ...state };
    this.digest = new RoundDigest({ digests, firstRows });
  }

  /** The latest, as the round counts. */
  get tick(): number {
    return this.state.tick;
  }

  /** A tick of the server's as the round counts. */
  unwrap(serverTick: number): number {
    const { tick, serverTick: latest, range } = this.state;
    if (tick === -Infinity) return serverTick;
    const step = serverTick - latest;
    if (step < 0) {
      const modulus = modulusBetween(latest, serverTick);
      if (modulus) return tick + step + modulus;
    }
    const isFromBeforeWrap = range && step < range.modulus && range.modulus - step < WINDOW_TICKS;
    return tick + step - (isFromBeforeWrap ? range.modulus : 0);
  }

  /** What the server calls a tick of the round. */
  wrap(tick: number): number {
    const { range } = this.state;
    return range ? wrapInto(tick, range.lowest, range.modulus) : tick;
  }

  /** Changes nothing, so that the request can still be refused. */
  place(request: TickRequest): TickPlacement {
    const { state } = this;
    const tick = this.unwrap(request.tick);
    const placement: TickPlacement = { order: 'current', tick };
    if (state.tick === -Infinity) return placement;
    const round = request.round?.toString();
    if (round !== undefined && round !== state.round) {
      if (!state.pastRounds.includes(round)) return { ...placement, order: 'restart' };
      return this.onProbation(request, placement, STRAGGLER_REQUESTS, 'restart');
    }
    if (tick < state.tick) return this.placeEarlier(request, placement);
    if (
      tick === state.tick &&
      request.players?.length &&
      this.digest.compare(request, tick, tick) === 'repeat'
    )
      placement.order = 'late';
    if (round === undefined && this.isOfPastRound(request.tick))
      return this.onProbation(request, placement, STRAGGLER_REQUESTS, 'jump');
    if (tick - state.tick > this.nearTicks)
      return this.onProbation(request, placement, JUMP_REQUESTS, 'jump');
    // What was taken for stragglers was a skip, if the round goes on from there.
    const held = this.probationBefore(tick);
    const isAfterHeld = held && tick > held.toTick && held.requests[0]!.round === request.round;
    return isAfterHeld ? this.onProbation(request, placement, 1, 'jump') : placement;
  }

  /** The counter that is to `accept` a restart. */
  nextRound(): TickCounter {
    const { round, pastRounds, serverTick: pastTick, stride } = this.state;
    const rounds = round === undefined ? pastRounds : [...pastRounds, round].slice(-MAX_PAST_ROUNDS);
    return new TickCounter(this.nearTicks, { pastRounds: rounds, pastTick, stride });
  }

  /** Gives the requests that take effect now, in order. */
  accept(request: TickRequest, { order, tick, probation }: TickPlacement): AcceptedRequest[] {
    this.state.probation = order === 'late' || order === 'held' ? probation : undefined;
    if (order === 'held') return [];
    if (order === 'late') return [{ request, tick, isLate: true }];
    const earlier = probation?.requests.slice(0, -1) ?? [];
    return [...earlier, request].map((each) => this.moveTo(each));
  }

  snapshot(): SavedCounter {
    return { ...this.state, ...this.digest.snapshot() };
  }

  private placeEarlier(request: TickRequest, placement: TickPlacement): TickPlacement {
    const isFar = this.state.tick - placement.tick > this.nearTicks;
    const needed = this.requestsToRestart(request, placement.tick, isFar);
    const placed = this.onProbation(request, placement, needed, 'restart');
    // A near request has rows that the round can use, and a long backlog is owed its answers.
    const isHeld = isFar && needed <= MAX_HELD_REQUESTS;
    return placed.order === 'restart' || isHeld ? placed : { ...placed, order: 'late' };
  }

  /** How many requests like this one, which is lower than the latest, prove a new round. */
  private requestsToRestart(request: TickRequest, tick: number, isFar: boolean): number {
    const { firstTick, tick: latest } = this.state;
    const fromTick = this.probationBefore(tick)?.fromTick ?? tick;
    const isNamed = request.round !== undefined;
    // Near ticks are a rollback at most, unless they began nearer to the round's start than to its end.
    if (!isFar && (isNamed || fromTick - firstTick >= latest - fromTick)) return Infinity;

    // Counters start at 0 or at 1, or else where they did before.
    const isOpening = fromTick === firstTick || [0, 1].includes(this.wrap(fromTick));
    const run = isOpening ? 'opening' : 'other';
    // Nobody was in the round long before it began.
    const likeness =
      firstTick - tick > this.nearTicks ? 'strangers' : this.digest.compare(request, tick, latest);
    const needed = RESTART_REQUESTS[isFar ? 'far' : 'near'][likeness][run];
    const isUnchecked = isFar && latest - tick >= WINDOW_TICKS;
    const capped = isUnchecked ? Math.min(needed, UNCHECKED_REQUESTS[run]) : needed;
    return isNamed ? Math.max(capped, NAMED_REQUESTS) : capped;
  }

  /** The probation that a tick goes on from. None does from the other side of the latest tick, or from far below. */
  private probationBefore(tick: number): Probation | undefined {
    const { probation, tick: latest } = this.state;
    if (!probation || tick < probation.toTick) return undefined;
    const [isAhead, wasAhead] = [tick >= latest, probation.fromTick >= latest];
    const isInReach = isAhead || tick - probation.toTick <= this.nearTicks;
    return isAhead === wasAhead && isInReach ? probation : undefined;
  }

  /** `needed` is how many requests like this one are proof. */
  private onProbation(
    request: TickRequest,
    placement: TickPlacement,
    needed: number,
    proven: 'jump' | 'restart',
  ): TickPlacement {
    const { tick } = placement;
    const before = this.probationBefore(tick);
    const probation = {
      fromTick: before?.fromTick ?? tick,
      toTick: tick,
      weight: (before?.weight ?? 0) + (before?.toTick === tick ? 0 : PROOF / needed),
      // A copy, since a server may use its rows again.
      requests: [...(before?.requests.slice(1 - MAX_HELD_REQUESTS) ?? []), structuredClone(request)],
    };
    const isProven = needed === 1 || probation.weight >= PROOF;
    return { ...placement, order: isProven ? proven : 'held', probation };
  }

  /** Early in a round, whether a tick leaps to about where the round before ended. */
  private isOfPastRound(serverTick: number): boolean {
    const { pastTick, serverTick: latest, tick, firstTick, stride } = this.state;
    if (pastTick === undefined || tick - firstTick > this.nearTicks) return false;
    const [step, beyond] = [serverTick - latest, serverTick - pastTick];
    return step > 2 * stride && Math.abs(beyond) < step && beyond <= MAX_STRAGGLER_STRIDES * stride;
  }

  private moveTo(request: TickRequest): AcceptedRequest {
    const { state } = this;
    const tick = this.unwrap(request.tick);
    if (tick > state.tick) {
      const modulus = request.tick < state.serverTick && modulusBetween(state.serverTick, request.tick);
      if (modulus) state.range = { lowest: request.tick < 0 ? -modulus / 2 : 0, modulus };
      if (state.tick > -Infinity) state.stride = tick - state.tick;
      this.digest.advance(state.tick, tick);
      [state.firstTick, state.tick, state.serverTick] = [Math.min(state.firstTick, tick), tick, request.tick];
    }
    state.round ??= request.round?.toString();
    this.digest.record(request, tick);
    return { request, tick, isLate: false };
  }
}
