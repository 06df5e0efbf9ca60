import { KeptMatch } from './kept-match.js';
import { Refusal, tryParse } from './protocol.js';
import { batchOf, MAX_BATCH_LENGTH, type RequestBatcher, type Waiting } from './request-batcher.js';
import type { MatchCopy, Share, ShareDone, ShareResult } from './wire.generated.js';

export const CHECK_MS = 100;
/** A quiet replica gets an empty batch after so many checks, and a silent one a probe. */
const PROBE_CHECKS = 2;
/** With no other replica to turn to, requests wait this much longer, which is time for a restart. */
export const LAST_HOPE_MS = 10_000;
const MAX_DOUBLINGS = 4;
/** Wider than the protocol's rule, but half of a surrogate pair would not come back from a replica as it went. */
const MATCH_ID = /^\P{Cs}{1,200}$/u;
const MAX_NAMED = 10;

type Routed = Waiting & { match?: KeptMatch };

interface Out {
  share: Share;
  arriving: KeptMatch[];
  patienceMs: number;
}

/** A replica, as the gateway knows it. */
interface Member {
  index: number;
  /** It begins by reporting the matches that it had from an earlier gateway. */
  state: 'reporting' | 'up' | 'lost';
  /** The batch that it did last. With none, it is to forget all that it has. */
  follows: string;
  /** Still set when it is lost: whatever it says of that batch shows that it is back. */
  out?: Out;
  /** Since `out` was sent, or else since it last answered. */
  checks: number;
  matches: Set<KeptMatch>;
  /** Those of its matches that it has not been sent yet. */
  arriving: KeptMatch[];
  /** The batch that is out stays at its front. */
  queue: Routed[];
}

function shareOf(step: 'work' | 'probe' | 'report', requests: Share['requests']): Share {
  return { step, follows: '', arrivals: [], wanted: [], requests };
}

function listed(matches: KeptMatch[]): string {
  const names = matches.slice(0, MAX_NAMED).map(({ id }) => JSON.stringify(id));
  return names.join(', ') + (matches.length > MAX_NAMED ? ` and ${matches.length - MAX_NAMED} more` : '');
}

/**
 * Divides a switchboard's matches among replicas, keeps one batch with each, and moves the matches of one that is
 * lost. Only the result of a batch that is still waited for counts, so each request takes effect once. It does no
 * I/O, and is told the time.
 */
export class Pool {
  private readonly members: Member[];
  private readonly matches = new Map<string, KeptMatch>();
  /** Those that were with a replica when it was lost. */
  private unrouted: Routed[] = [];
  private isReporting = true;

  constructor(
    private readonly board: RequestBatcher,
    private readonly options: { replicas: number; failoverMs: number },
    private readonly log: Record<'info' | 'warn', (text: string) => void>,
  ) {
    this.members = Array.from({ length: options.replicas }, (_, index) => {
      return {
        index,
        state: 'reporting',
        follows: '',
        checks: 0,
        matches: new Set(),
        arriving: [],
        queue: [],
      };
    });
  }

  /** What to send now, and to which replica. */
  nextShares(nowMs: number): [number, Share][] {
    if (this.isReporting && this.members.every(({ state }) => state !== 'reporting')) {
      this.isReporting = false;
      this.rehome();
    }
    if (!this.isReporting)
      for (const request of [...this.unrouted.splice(0), ...this.board.takeAll()]) this.route(request, nowMs);
    return this.members.flatMap((member): [number, Share][] => {
      const out = member.out || this.board.isDone ? undefined : this.nextOut(member, nowMs);
      if (out) [member.out, member.checks] = [out, 0];
      return out ? [[member.index, out.share]] : [];
    });
  }

  /** Call every `CHECK_MS`. It counts checks and not time, so that a stall of the gateway's condemns no one. */
  check(nowMs: number): [number, Share][] {
    for (const member of this.members) member.checks++;
    return this.members.flatMap((member): [number, Share][] => {
      const { out, checks, index } = member;
      if (!out) return [];
      // When all are silent, the bus or the machine is more likely at fault, and a move would not help.
      const hasStandIn = this.members.some(
        (other) => other.state === 'up' && other.checks <= 2 * PROBE_CHECKS,
      );
      const silentMs = checks * CHECK_MS;
      if (member.state !== 'lost' && silentMs >= out.patienceMs + (hasStandIn ? 0 : LAST_HOPE_MS))
        this.lose(member, `has not answered for ${silentMs} ms`);
      // A replica answers a probe after the batch. So if that answer comes first, the batch never got there.
      const probe = shareOf('probe', { ...batchOf([], 0, nowMs), batch: out.share.requests.batch });
      return checks % PROBE_CHECKS === 0 ? [[index, probe]] : [];
    });
  }

  /** Gives the batch back if it counts. */
  settle(result: ShareResult, nowMs: number): ShareDone | undefined {
    const done = 'done' in result ? result.done : undefined;
    const batch = 'done' in result ? result.done.answers.batch : result.missed;
    const member = this.members.find(({ out }) => out?.share.requests.batch === batch);
    if (!member) return undefined;
    if (!done && member.state === 'up') this.lose(member, 'has missed a batch');
    const { state, out } = member;
    Object.assign(member, { state: 'up', out: undefined, checks: 0 });
    if (state === 'lost') {
      this.log.info(`replica ${member.index} is back, and takes new matches`);
      this.rehome();
      return undefined;
    }
    if (!done) {
      member.state = 'reporting';
    } else if (state === 'reporting') {
      for (const copy of done.copies) this.inherit(copy);
    } else {
      member.follows = batch;
      for (const match of out!.arriving) match.failedMoves = 0;
      this.accept(member, done, nowMs);
    }
    return done;
  }

  private nextOut(member: Member, nowMs: number): Out | undefined {
    const { failoverMs } = this.options;
    if (member.state === 'reporting')
      return { share: shareOf('report', batchOf([], 0, nowMs)), arriving: [], patienceMs: failoverMs };
    const sent = this.members.reduce(
      (sum, { state, out }) => sum + (state === 'up' ? (out?.share.requests.texts.length ?? 0) : 0),
      0,
    );
    const room = Math.min(member.queue.length, this.board.ticksLeft - sent);
    if (room <= 0 && member.arriving.length === 0 && member.checks < PROBE_CHECKS) return undefined;
    const arriving: KeptMatch[] = [];
    for (
      let length = 0;
      member.arriving.length > 0 && length < MAX_BATCH_LENGTH;
      length += arriving.at(-1)!.length
    )
      arriving.push(member.arriving.shift()!);
    const requests = batchOf(member.queue, member.arriving.length > 0 ? 0 : room, nowMs);
    const asked = new Set(member.queue.slice(0, requests.texts.length).map(({ match }) => match));
    const wanted = [...asked].flatMap((match) => (match?.wantsCopy ? [match.id] : []));
    const arrivals = arriving.map(({ arrival }) => arrival);
    // Taking matches in is slow work. On a slow machine they would otherwise go to and fro for ever.
    const doublings = Math.min(
      MAX_DOUBLINGS,
      Math.max(0, ...arriving.map(({ failedMoves }) => failedMoves + 1)),
    );
    const share = { ...shareOf('work', requests), follows: member.follows, arrivals, wanted };
    return { share, arriving, patienceMs: failoverMs * 2 ** doublings };
  }

  private accept(member: Member, { answers, copies }: ShareDone, nowMs: number): void {
    const requests = member.queue.splice(0, answers.texts.length);
    for (const { match, text } of requests) match?.noteAnswered(text);
    for (const copy of copies) {
      const match = this.matches.get(copy.match);
      if (match?.replica !== member.index) continue;
      if (!match.copy && copy.state.length > 0)
        this.log.info(`match ${listed([match])} is on replica ${member.index}`);
      match.keep(copy);
      if (match.copy || match.waiting > 0) continue;
      this.matches.delete(match.id);
      member.matches.delete(match);
    }
    this.board.answer(requests, answers, nowMs);
  }

  /** A replica that was lost when the earlier gateway ended may report a match that has since moved. */
  private inherit(copy: MatchCopy): void {
    const match = this.matchOf(copy.match);
    if (copy.heardAtMs >= (match.copy?.heardAtMs ?? -Infinity)) match.keep(copy);
  }

  private matchOf(id: string): KeptMatch {
    if (!this.matches.has(id)) this.matches.set(id, new KeptMatch(id));
    return this.matches.get(id)!;
  }

  private route(request: Routed, nowMs: number): void {
    const idlest = this.idlest();
    if (!idlest) {
      const cause = 'no replica of the Forecaster answers. Send again when one is back.';
      return this.board.refuse(request, new Refusal('busy', '', cause), nowMs);
    }
    // Any replica can answer a hello, or say what is wrong with a request.
    const id = (tryParse(request.text) as { match?: unknown } | null | undefined)?.match;
    const match = (request.match =
      typeof id === 'string' && MATCH_ID.test(id) ? this.matchOf(id) : undefined);
    if (match) {
      match.waiting++;
      if (match.replica === undefined) this.give(match, idlest);
    }
    this.members[match?.replica ?? idlest.index]!.queue.push(request);
  }

  private idlest(): Member | undefined {
    let idlest: Member | undefined;
    for (const member of this.members)
      if (member.state === 'up' && member.matches.size < (idlest?.matches.size ?? Infinity)) idlest = member;
    return idlest;
  }

  private give(match: KeptMatch, member: Member): void {
    match.replica = member.index;
    member.matches.add(match);
    if (match.copy) member.arriving.push(match);
  }

  private lose(member: Member, why: string): void {
    const hint =
      member.state === 'reporting' ? '. A Forecaster of your own needs the ports Shares and Results' : '';
    this.log.warn(`replica ${member.index} is lost: it ${why}${hint}`);
    for (const match of member.out!.arriving) match.failedMoves++;
    for (const match of member.matches) {
      [match.replica, match.waiting] = [undefined, 0];
      if (!match.copy) this.matches.delete(match.id);
    }
    this.unrouted = [...member.queue, ...this.unrouted];
    Object.assign(member, { state: 'lost', follows: '', matches: new Set(), arriving: [], queue: [] });
    this.rehome();
  }

  private rehome(): void {
    if (this.isReporting || !this.idlest()) return;
    const homeless = [...this.matches.values()].filter(({ replica }) => replica === undefined);
    for (const match of homeless) this.give(match, this.idlest()!);
    for (const { index } of this.members) {
      const moved = homeless.filter(({ replica }) => replica === index);
      if (moved.length > 0) this.log.info(`replica ${index} takes over ${listed(moved)}`);
    }
  }
}
