import type { TickRequest } from '../protocol.generated.js';
import { restartThreshold } from './restart-thresholds.js';
import { RoundDigest, type SavedDigest, WINDOW_TICKS } from './round-digest.js';
import { modulusBetween, wrapInto } from './tick-wrap.js';

/** Consecutive requests that are out of sequence with the round, but in sequence with each other. */
interface Probation {
  /** The first and the last of their ticks, unwrapped. */
  fromTick: number;
  toTick: number;
  /** The evidence so far. Each distinct tick adds to it once, and `FULL_WEIGHT` ends the probation. */
  weight: number;
  /** The latest `MAX_HELD_REQUESTS` of them. */
  requests: TickRequest[];
}

/** Where a request belongs. The table at `TickCounter` says what each `order` does. */
export interface TickPlacement {
  order: 'current' | 'late' | 'held' | 'jump' | 'restart';
  /** The request's tick, unwrapped. */
  tick: number;
  /** The probation that this request begins, extends or completes. */
  probation?: Probation;
}

/** A request that takes effect, with its unwrapped tick. */
export interface AcceptedRequest {
  request: TickRequest;
  tick: number;
  isLate: boolean;
}

/** The whole state of the machine. It is stored in snapshots, so its keys must not change. */
interface CounterState {
  /** The round's first and latest ticks, unwrapped. They are infinite until the first request. */
  firstTick: number;
  tick: number;
  /** The latest tick as the server sent it. */
  serverTick: number;
  /** How many ticks the last advance covered. A server need not send every tick. */
  stride: number;
  /** The range of the server's counter, which is known once it has wrapped. */
  range?: { lowest: number; modulus: number };
  /** The server's names for this round and for earlier ones, if it names them. */
  round?: string;
  pastRounds: string[];
  /** The last tick of the previous round, as the server sent it. */
  pastTick?: number;
  probation?: Probation;
}

export type SavedCounter = CounterState & SavedDigest;

/** Every finite threshold, here and in restart-thresholds.ts, divides this, so weights add up exactly. */
const FULL_WEIGHT = 768;
/** This many requests prove a jump far ahead. */
const JUMP_THRESHOLD = 2;
/** This many requests prove that what looked like stragglers of an earlier round is live play. */
const STRAGGLER_THRESHOLD = 24;
/** Enough that no request is lost when suspected stragglers turn out to be a jump. */
const MAX_HELD_REQUESTS = STRAGGLER_THRESHOLD;
const MAX_PAST_ROUNDS = 8;
/** A straggler's tick is at most this many strides after the last one received from its round. */
const MAX_STRAGGLER_STRIDES = 16;

/**
 * Tracks a server's tick counter through one round. It unwraps the counter, and tells late requests and outliers from
 * the start of a new round. As with RTP's sequence numbers (RFC 3550, A.1), a tick that is out of sequence is on
 * probation until enough requests continue from it.
 *
 * The machine is either in sequence or on probation. `place` classifies a request, and `accept` makes the transition:
 *
 * | Order   | The request's tick is                  | Requests that take effect    | Next state                   |
 * | ------- | -------------------------------------- | ---------------------------- | ---------------------------- |
 * | current | the latest, or a little ahead of it    | this one                     | in sequence                  |
 * | late    | behind the latest                      | this one, as late rows       | on probation                 |
 * | late    | the latest, with the same rows again   | this one, as late rows       | in sequence                  |
 * | held    | far off, and not yet confirmed         | none                         | on probation                 |
 * | jump    | ahead, and confirmed                   | those on probation, and this | in sequence                  |
 * | restart | confirmed to belong to another round   | those on probation, and this | in sequence, in `nextRound`  |
 *
 * It looks only at the requests and never at a clock, so a replica that replays them decides the same.
 */
export class TickCounter {
  private readonly state: CounterState;
  private readonly digest: RoundDigest;

  /** A tick within `nearTicks` of the latest is never held for its distance alone. */
  constructor(
    private readonly nearTicks: number,
    saved: Partial<SavedCounter> = {},
  ) {
    const { digests, firstRows, ...state } = saved;
    const unstarted = { firstTick: Infinity, tick: -Infinity, serverTick: NaN, stride: 1, pastRounds: [] };
    this.state = { ...unstarted, ...state };
    this.digest = new RoundDigest({ digests, firstRows });
  }

  /** The round's latest tick, unwrapped. */
  get tick(): number {
    return this.state.tick;
  }

  /** How many ticks the server's last step covered. */
  get stride(): number {
    return this.state.stride;
  }

  /** Converts a tick as the server sends it to the round's own count, which never wraps. */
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

  /** The inverse of `unwrap`. */
  wrap(tick: number): number {
    const { range } = this.state;
    return range ? wrapInto(tick, range.lowest, range.modulus) : tick;
  }

  /** Classifies a request. It changes no state, so the caller can still refuse the request. */
  place(request: TickRequest): TickPlacement {
    const { state } = this;
    const tick = this.unwrap(request.tick);
    if (state.tick === -Infinity) return { order: 'current', tick };
    const round = request.round?.toString();
    if (round !== undefined && round !== state.round) {
      const isPastRound = state.pastRounds.includes(round);
      if (!isPastRound) return { order: 'restart', tick };
      return this.placeOnProbation(request, tick, STRAGGLER_THRESHOLD, 'restart');
    }
    return tick < state.tick ? this.placeBehind(request, tick) : this.placeAhead(request, tick);
  }

  /** A counter for the next round. A `restart` must be passed to its `accept`, and not to this one's. */
  nextRound(): TickCounter {
    const { round, pastRounds, serverTick: pastTick, stride } = this.state;
    const rounds = round === undefined ? pastRounds : [...pastRounds, round].slice(-MAX_PAST_ROUNDS);
    return new TickCounter(this.nearTicks, { pastRounds: rounds, pastTick, stride });
  }

  /** Makes the transition that `place` chose, and returns the requests that take effect now, in order. */
  accept(request: TickRequest, { order, tick, probation }: TickPlacement): AcceptedRequest[] {
    this.state.probation = order === 'late' || order === 'held' ? probation : undefined;
    if (order === 'held') return [];
    if (order === 'late') return [{ request, tick, isLate: true }];
    if (!probation) return [this.advanceTo(request)];
    return [...probation.requests.slice(0, -1), request].map((each) => this.advanceTo(each));
  }

  snapshot(): SavedCounter {
    return { ...this.state, ...this.digest.snapshot() };
  }

  /** Places a request whose tick is the latest one or later. */
  private placeAhead(request: TickRequest, tick: number): TickPlacement {
    const latest = this.state.tick;
    if (request.round === undefined && this.looksLikeStraggler(request.tick))
      return this.placeOnProbation(request, tick, STRAGGLER_THRESHOLD, 'jump');
    if (tick - latest > this.nearTicks) return this.placeOnProbation(request, tick, JUMP_THRESHOLD, 'jump');

    // If ordinary requests continue from the suspected stragglers, then the round did skip to there.
    const probation = this.probationContinuedBy(tick);
    if (probation && tick > probation.toTick && probation.requests[0]!.round === request.round)
      return this.placeOnProbation(request, tick, 1, 'jump');

    const hasRows = Boolean(request.players?.length);
    const isDuplicate = tick === latest && hasRows && this.digest.compare(request, tick, latest) === 'repeat';
    return { order: isDuplicate ? 'late' : 'current', tick };
  }

  /** Places a request whose tick is before the latest: it is either late, or part of a new round. */
  private placeBehind(request: TickRequest, tick: number): TickPlacement {
    const isFar = this.state.tick - tick > this.nearTicks;
    const threshold = this.restartThresholdFor(request, tick, isFar ? 'far' : 'near');
    const placement = this.placeOnProbation(request, tick, threshold, 'restart');
    if (placement.order === 'restart') return placement;
    // A near request has rows that the round can use, and a long backlog must be answered, so neither is
    // held.
    const isHeld = isFar && threshold <= MAX_HELD_REQUESTS;
    return { ...placement, order: isHeld ? 'held' : 'late' };
  }

  /**
   * Begins or extends a probation. The request is `held` until `threshold` like it have come, and then
   * `outcome`.
   */
  private placeOnProbation(
    request: TickRequest,
    tick: number,
    threshold: number,
    outcome: 'jump' | 'restart',
  ): TickPlacement {
    const previous = this.probationContinuedBy(tick);
    const addedWeight = previous?.toTick === tick ? 0 : FULL_WEIGHT / threshold;
    const earlierRequests = previous?.requests.slice(1 - MAX_HELD_REQUESTS) ?? [];
    const probation = {
      fromTick: previous?.fromTick ?? tick,
      toTick: tick,
      weight: (previous?.weight ?? 0) + addedWeight,
      // The request is copied because a server that uses the client library may reuse its row objects.
      requests: [...earlierRequests, structuredClone(request)],
    };
    const isConfirmed = threshold === 1 || probation.weight >= FULL_WEIGHT;
    return { order: isConfirmed ? outcome : 'held', tick, probation };
  }

  /**
   * The open probation, if this tick continues it: on the same side of the latest tick and, if behind, close
   * by.
   */
  private probationContinuedBy(tick: number): Probation | undefined {
    const { probation, tick: latest } = this.state;
    if (!probation || tick < probation.toTick) return undefined;
    const isAhead = tick >= latest;
    const wasAhead = probation.fromTick >= latest;
    const isInReach = isAhead || tick - probation.toTick <= this.nearTicks;
    return isAhead === wasAhead && isInReach ? probation : undefined;
  }

  private restartThresholdFor(request: TickRequest, tick: number, distance: 'near' | 'far'): number {
    const { firstTick, tick: latest } = this.state;
    const fromTick = this.probationContinuedBy(tick)?.fromTick ?? tick;
    const isNamed = request.round !== undefined;
    // Near ticks are at most a rollback, unless they are unnamed and began in the first half of the round.
    const isInSecondHalf = fromTick - firstTick >= latest - fromTick;
    if (distance === 'near' && (isNamed || isInSecondHalf)) return Infinity;

    // A counter starts at 0, at 1, or wherever it started last time.
    const isOpening = fromTick === firstTick || [0, 1].includes(this.wrap(fromTick));
    // No player can have been in the round long before it began.
    const isLongBeforeRound = firstTick - tick > this.nearTicks;
    return restartThreshold({
      distance,
      start: isOpening ? 'opening' : 'other',
      rows: isLongBeforeRound ? 'unknownPlayers' : this.digest.compare(request, tick, latest),
      isBeforeWindow: latest - tick >= WINDOW_TICKS,
      isNamed,
    });
  }

  /** Whether, early in a round, a tick leaps to about where the previous round ended. */
  private looksLikeStraggler(serverTick: number): boolean {
    const { pastTick, serverTick: latest, tick, firstTick, stride } = this.state;
    if (pastTick === undefined || tick - firstTick > this.nearTicks) return false;
    const leap = serverTick - latest;
    const afterPastRound = serverTick - pastTick;
    const isCloserToPastRound = Math.abs(afterPastRound) < leap;
    return leap > 2 * stride && isCloserToPastRound && afterPastRound <= MAX_STRAGGLER_STRIDES * stride;
  }

  private advanceTo(request: TickRequest): AcceptedRequest {
    const { state } = this;
    const tick = this.unwrap(request.tick);
    if (tick > state.tick) {
      const modulus = request.tick < state.serverTick && modulusBetween(state.serverTick, request.tick);
      // A counter that wraps to a negative value is signed.
      if (modulus) state.range = { lowest: request.tick < 0 ? -modulus / 2 : 0, modulus };
      if (state.tick > -Infinity) state.stride = tick - state.tick;
      this.digest.advance(state.tick, tick);
      state.firstTick = Math.min(state.firstTick, tick);
      state.tick = tick;
      state.serverTick = request.tick;
    }
    state.round ??= request.round?.toString();
    this.digest.record(request, tick);
    return { request, tick, isLate: false };
  }
}
