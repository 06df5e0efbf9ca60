import type { TickRequest } from './protocol.generated.js';
import { digestOf, ReplayWindow, WINDOW_TICKS } from './replay-window.js';
import { modulusBetween, wrapInto } from './tick-wrap.js';

/** Requests in a row that are out of sequence, and go on from one another. */
interface Probation {
  /** As the round counts. */
  fromTick: number;
  toTick: number;
  /** Towards `PROOF`. */
  weight: number;
  /** The latest of them. */
  requests: TickRequest[];
}

/**
 * Where a request belongs. A `held` one changes nothing yet. A `jump` or a `restart` takes those on probation with it:
 * the first goes on with the round, and the second begins another.
 */
export interface Placement {
  order: 'current' | 'late' | 'held' | 'jump' | 'restart';
  /** As the round counts, which never wraps. */
  tick: number;
  digest: number;
  probation?: Probation;
}

/** A request that takes effect, at its tick as the round counts. */
export interface Step {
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

export interface SavedCounter extends CounterState {
  digests: Uint32Array<ArrayBuffer>;
}

const PROOF = 96;
/** What each request on probation adds towards the proof. So two prove a jump, and three that differ a restart. */
const WEIGHTS = {
  jump: 48,
  conflict: 32,
  unrelated: 32,
  /** Rounds often open alike, and a server seldom sends all again from the first tick. */
  sameOpening: 12,
  straggler: 4,
  unheard: 1,
  repeat: 0,
};
/** So that none is lost if what was taken for stragglers was a skip. */
const MAX_HELD_REQUESTS = PROOF / WEIGHTS.straggler;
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
  private readonly window: ReplayWindow;

  /** A tick that is within `nearTicks` of the latest is never held for its distance alone. */
  constructor(
    private readonly nearTicks: number,
    saved: Partial<SavedCounter> = {},
  ) {
    const { digests, ...state } = saved;
    const unstarted = { firstTick: Infinity, tick: -Infinity, serverTick: NaN, stride: 1, pastRounds: [] };
    this.state = { ...unstarted, ...state };
    this.window = new ReplayWindow(digests?.slice());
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
  place(request: TickRequest): Placement {
    const { state } = this;
    const [tick, digest] = [this.unwrap(request.tick), digestOf(request.players ?? [])];
    const placement: Placement = { order: 'current', tick, digest };
    if (state.tick === -Infinity) return placement;
    const round = request.round?.toString();
    if (round !== undefined && round !== state.round) {
      if (!state.pastRounds.includes(round)) return { ...placement, order: 'restart' };
      return this.onProbation(request, placement, WEIGHTS.straggler, 'restart');
    }
    if (tick < state.tick) return this.placeEarlier(request, placement);
    if (tick === state.tick && this.window.compare(tick, digest) === 'repeat') placement.order = 'late';
    if (round === undefined && this.isOfPastRound(request.tick))
      return this.onProbation(request, placement, WEIGHTS.straggler, 'jump');
    if (tick - state.tick > this.nearTicks) return this.onProbation(request, placement, WEIGHTS.jump, 'jump');
    // What was taken for stragglers was a skip, if the round goes on from there.
    const held = this.probationBefore(tick);
    const isAfterHeld = held && tick > held.toTick && held.requests[0]!.round === request.round;
    return isAfterHeld ? this.onProbation(request, placement, PROOF, 'jump') : placement;
  }

  /** The counter that is to `accept` a restart. */
  nextRound(): TickCounter {
    const { round, pastRounds, serverTick: pastTick, stride } = this.state;
    const rounds = round === undefined ? pastRounds : [...pastRounds, round].slice(-MAX_PAST_ROUNDS);
    return new TickCounter(this.nearTicks, { pastRounds: rounds, pastTick, stride });
  }

  /** Gives the requests that take effect now, in order. */
  accept(request: TickRequest, { order, tick, digest, probation }: Placement): Step[] {
    this.state.probation = order === 'late' || order === 'held' ? probation : undefined;
    if (order === 'held') return [];
    if (order === 'late') {
      if (this.isInWindow(tick)) this.window.note(tick, digest);
      return [{ request, tick, isLate: true }];
    }
    const earlier = probation?.requests.slice(0, -1) ?? [];
    const steps = earlier.map((each) => this.moveTo(each, digestOf(each.players ?? [])));
    return [...steps, this.moveTo(request, digest)];
  }

  snapshot(): SavedCounter {
    return { ...this.state, digests: this.window.digests.slice() };
  }

  private placeEarlier(request: TickRequest, placement: Placement): Placement {
    const { firstTick, tick: latest } = this.state;
    const { tick, digest } = placement;
    const [isFar, isNamed] = [latest - tick > this.nearTicks, request.round !== undefined];
    const isComparable = this.isInWindow(tick) && !(isFar && tick < firstTick);
    const likeness = isComparable ? this.window.compare(tick, digest) : 'unrelated';
    // Counters start at 0 or at 1, or else where they did before.
    const isAtStart = tick === firstTick || request.tick === 0 || request.tick === 1;
    if (!isNamed && isAtStart && (isFar || likeness === 'conflict'))
      return { ...placement, order: 'restart' };

    const fromTick = this.probationBefore(tick)?.fromTick ?? tick;
    const kind = likeness === 'repeat' && fromTick === firstTick ? 'sameOpening' : likeness;
    const weight = isNamed ? Math.min(WEIGHTS[likeness], WEIGHTS.unheard) : WEIGHTS[kind];
    const placed = this.onProbation(request, placement, weight, 'restart');
    // Near ticks that differ are a rollback, unless they began nearer to the round's start than to its end.
    const mayRestart = isFar || (!isNamed && fromTick - firstTick < latest - fromTick);
    const isSetAside = placed.order === 'restart' ? mayRestart : isFar && weight > WEIGHTS.unheard;
    return isSetAside ? placed : { ...placed, order: 'late' };
  }

  /** The probation that a tick goes on from. None does from the other side of the latest tick. */
  private probationBefore(tick: number): Probation | undefined {
    const { probation, tick: latest } = this.state;
    if (!probation || tick < probation.toTick) return undefined;
    const [isAhead, wasAhead] = [tick >= latest, probation.fromTick >= latest];
    return isAhead === wasAhead ? probation : undefined;
  }

  private onProbation(
    request: TickRequest,
    placement: Placement,
    weight: number,
    proven: 'jump' | 'restart',
  ): Placement {
    const { tick } = placement;
    const before = this.probationBefore(tick);
    const probation = {
      fromTick: before?.fromTick ?? tick,
      toTick: tick,
      weight: (before?.weight ?? 0) + (before?.toTick === tick ? 0 : weight),
      // A copy, since a server may use its rows again.
      requests: [...(before?.requests.slice(1 - MAX_HELD_REQUESTS) ?? []), structuredClone(request)],
    };
    return { ...placement, order: probation.weight >= PROOF ? proven : 'held', probation };
  }

  /** Early in a round, whether a tick leaps to about where the round before ended. */
  private isOfPastRound(serverTick: number): boolean {
    const { pastTick, serverTick: latest, tick, firstTick, stride } = this.state;
    if (pastTick === undefined || tick - firstTick > this.nearTicks) return false;
    const [step, beyond] = [serverTick - latest, serverTick - pastTick];
    return step > 2 * stride && Math.abs(beyond) < step && beyond <= MAX_STRAGGLER_STRIDES * stride;
  }

  private isInWindow(tick: number): boolean {
    return this.state.tick - tick < WINDOW_TICKS;
  }

  private moveTo(request: TickRequest, digest: number): Step {
    const { state } = this;
    const tick = this.unwrap(request.tick);
    if (tick > state.tick) {
      const modulus = request.tick < state.serverTick && modulusBetween(state.serverTick, request.tick);
      if (modulus) state.range = { lowest: request.tick < 0 ? -modulus / 2 : 0, modulus };
      if (state.tick > -Infinity) state.stride = tick - state.tick;
      this.window.advance(state.tick, tick);
      [state.firstTick, state.tick, state.serverTick] = [Math.min(state.firstTick, tick), tick, request.tick];
    }
    state.round ??= request.round?.toString();
    this.window.note(tick, digest);
    return { request, tick, isLate: false };
  }
}
