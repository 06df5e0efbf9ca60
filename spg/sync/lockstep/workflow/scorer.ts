import { Origin } from '../../../game/messages/frame.js';
import { shortestDecimal } from '../../../game/messages/records.js';
import type { Topology } from '../../../server/packets/lockstep-settings.js';
import { describeDifference, type StateDifference } from '../desync/difference.js';
import { type LockstepMatch, nodeName, SERVER } from '../match.js';
import type { Desync, Progress } from '../wire.generated.js';
import { isOfPerson, REPORT_EVERY_MS } from './progress.js';

export interface DesyncSummary extends Partial<StateDifference> {
  /** From 0. The state differs at its end, which is this tick. */
  frame: number;
  tick: number;
  peer: number;
  isRestored: boolean;
}

export interface LockstepSummary {
  ticks: number;
  lateTicks: number;
  stateHash: string;
  /** Null for a peer that was gone at the end. */
  peerHashes: (string | null)[];
  topology: Topology;
  frames: number;
  /** One for each term, in order. */
  hosts: (number | 'server')[];
  inputs: Record<'expected' | 'missing' | 'twin' | 'repeated' | 'neutral', number>;
  /** The first hundred. */
  desyncs: DesyncSummary[];
  desyncCount: number;
  peers: { frames: number; snapshots: number; kilobitsPerSecond: number }[];
  /** The key columns as the server has them, by actor. */
  key?: Record<string, number[]>;
}

export interface LockstepScorerState {
  heard: Map<number, { progress: Progress; atMs: number }>;
  terms: { term: number; host: number }[];
  desyncs: Map<string, Desync>;
  forgottenDesyncs: number;
  furthest: { frames: number; atMs: number };
}

export type MatchOutcome = { isOver: false } | { isOver: true; failure?: string };

const GONE_MS = 10_000;
const GIVE_UP_MS = { standing: 120_000, disagreeing: 30_000 };
const MAX_DESYNCS = { byChance: 10, listed: 100, known: 1000 };

/** Follows the nodes' progress, says when the match is over, and sums it up. It takes no part in the match. */
export class LockstepScorer {
  private listeningSinceMs: number | undefined;

  constructor(
    private readonly match: LockstepMatch,
    private readonly log: Record<'info' | 'warn', (text: string) => void>,
    readonly state: LockstepScorerState = {
      ...{ heard: new Map(), terms: [], desyncs: new Map(), forgottenDesyncs: 0 },
      furthest: { frames: 0, atMs: 0 },
    },
  ) {}

  receive(progress: Progress, nowMs: number): void {
    const { state } = this;
    const { node, frames, term } = progress;
    state.heard.set(node, { progress, atMs: nowMs });
    if (frames > state.furthest.frames && !isOfPerson(progress)) state.furthest = { frames, atMs: nowMs };
    if (progress.isHost && term > (state.terms.at(-1)?.term ?? -1)) {
      if (state.terms.push({ term, host: node }) > 1) this.log.info(`${nodeName(node)} is the host now`);
    }
    for (const desync of progress.desyncs) this.recordDesync(desync);
  }

  outcome(nowMs: number): MatchOutcome {
    const { match, state } = this;
    // After a restart, a node that it has not heard yet would seem gone.
    if (nowMs - (this.listeningSinceMs ??= nowMs) < 2 * REPORT_EVERY_MS) return { isOver: false };
    const present = match.nodes
      .filter((node) => !this.isGone(node, nowMs))
      .map((node) => state.heard.get(node)?.progress);
    const hasEnded = (each: Progress | undefined): boolean => each?.frames === match.frames;
    const isSettled = present.every(
      (each) => hasEnded(each) && !each!.isBusy && each!.hash === present[0]!.hash,
    );
    if (present.length > 0 && isSettled) return { isOver: true };
    const { frames, atMs } = state.furthest;
    const isAtEnd = frames === match.frames;
    if (nowMs - atMs < (isAtEnd ? GIVE_UP_MS.disagreeing : GIVE_UP_MS.standing)) return { isOver: false };
    const gone = match.nodes.filter((node) => this.isGone(node, nowMs)).map(nodeName);
    const goneText = gone.length > 0 ? ` Gone: ${gone.join(', ')}.` : '';
    if (!isAtEnd)
      return {
        isOver: true,
        failure: `the match has stood at frame ${frames} for two minutes, since nodes that it needs are gone or cut off.${goneText}`,
      };
    // Those that never catch up, or wait for a node that is gone, do not keep the others from ending.
    if (new Set(present.filter(hasEnded).map((each) => each!.hash)).size <= 1) return { isOver: true };
    return {
      isOver: true,
      failure: `the peers cannot agree on the last frame.${goneText} Try the game with "aif synctest".`,
    };
  }

  summary(nowMs: number): LockstepSummary {
    const { match, state } = this;
    const { topology, players } = match.settings;
    const all = [...state.heard.values()].map(({ progress }) => progress).sort((a, b) => a.node - b.node);
    const support = ({ hash }: Progress): number => all.filter((other) => other.hash === hash).length;
    const rank = (each: Progress): number[] => [
      Number(!isOfPerson(each)),
      each.frames,
      Number(each.node === SERVER),
      support(each),
    ];
    const { frames = 0, hash = '', origins = [] } = maxBy(all, rank) ?? {};
    const lateFrames = maxBy(all, (each) => [each.issued, each.term, each.lateFrames])?.lateFrames ?? 0;
    const [twin, repeated, neutral] = [Origin.twinInput, Origin.repeated, Origin.neutral].map(
      (at) => origins[at] ?? 0,
    ) as [number, number, number];
    const key = state.heard.get(SERVER)?.progress.key;
    return {
      ticks: match.ticksIn(frames),
      lateTicks: Math.round((lateFrames * match.layout.tickRate) / match.logicRate),
      stateHash: hash,
      peerHashes: match.peers.map(
        (peer) => (!this.isGone(peer, nowMs) && state.heard.get(peer)?.progress.hash) || null,
      ),
      topology,
      frames,
      hosts: state.terms.map(({ host }) => (host === SERVER ? 'server' : host)),
      inputs: { expected: frames * players, missing: twin + repeated + neutral, twin, repeated, neutral },
      desyncs: [...state.desyncs.values()].slice(0, MAX_DESYNCS.listed).map((each) => this.summarise(each)),
      desyncCount: state.desyncs.size + state.forgottenDesyncs,
      peers: match.peers.map((peer) => {
        const { progress, atMs = 0 } = state.heard.get(peer) ?? {};
        const { frames = 0, snapshots = 0, sentBytes = 0 } = progress ?? {};
        return { frames, snapshots, kilobitsPerSecond: Math.round((8 * sentBytes) / Math.max(1, atMs)) };
      }),
      ...(key && {
        key: Object.fromEntries(key.map(({ name, values }) => [name, Array.from(values, shortestDecimal)])),
      }),
    };
  }

  private isGone(node: number, nowMs: number): boolean {
    return nowMs - (this.state.heard.get(node)?.atMs ?? 0) > GONE_MS;
  }

  private summarise({ peer, frames, isRestored, field, found, expected }: Desync): DesyncSummary {
    const place = { frame: frames - 1, tick: this.match.ticksIn(frames) - 1 };
    return { ...place, peer, isRestored, ...(field !== '' && { field, found, expected }) };
  }

  /** With no host every peer judges, so the same desync is told by many. */
  private recordDesync(desync: Desync): void {
    const { desyncs } = this.state;
    const { peer, life, restores, isRestored, field, frames } = desync;
    const name = [peer, life, restores].join();
    const known = desyncs.get(name);
    if (
      known &&
      (known.field !== '' || Number(isRestored) + Number(field !== '') <= Number(known.isRestored))
    )
      return;
    desyncs.set(name, desync);
    if (desyncs.size > MAX_DESYNCS.known) {
      desyncs.delete([...desyncs.keys()][MAX_DESYNCS.listed]!);
      this.state.forgottenDesyncs++;
    }
    if (desyncs.size > MAX_DESYNCS.listed) return;
    if (!known && desyncs.size === MAX_DESYNCS.byChance)
      this.log.warn('so many desyncs suggest a game that is not deterministic. Try it with "aif synctest".');
    if (field !== '')
      this.log.warn(
        `desync at frame ${frames - 1}: ${nodeName(peer)} was outvoted and has been restored. Its ${describeDifference(desync)}`,
      );
    else if (!known) this.log.warn(`${nodeName(peer)} is outvoted at frame ${frames - 1}`);
  }
}

/** By the first number of `rank`, and in a tie by the next. */
function maxBy<Item>(items: readonly Item[], rank: (item: Item) => number[]): Item | undefined {
  const compare = (a: number[], b: number[]): number =>
    a.map((value, at) => b[at]! - value).find(Boolean) ?? 0;
  return [...items].sort((a, b) => compare(rank(a), rank(b)))[0];
}
