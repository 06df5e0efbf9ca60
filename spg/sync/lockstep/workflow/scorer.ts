import { Origin } from '../../../game/messages/frame.js';
import { shortestDecimal } from '../../../game/messages/records.js';
import type { Topology } from '../../../server/packets/lockstep-settings.js';
import { describeDifference, type StateDifference } from '../desync/difference.js';
import { type LockstepMatch, nodeName, SERVER } from '../match.js';
import type { Desync, Progress } from '../wire.generated.js';
import { isOfPerson, REPORT_EVERY_MS } from './progress.js';

/** One desync. A peer that refused to be restored has no `field`, `found` or `expected`. */
export interface DesyncSummary extends Partial<StateDifference> {
  /**
   * The first frame, from 0, after which the state differed. Nodes keep 10 s of states, so an older desync is
   * reported at the oldest of those.
   */
  frame: number;
  /** The last tick of that frame. */
  tick: number;
  /** The peer that was outvoted. */
  peer: number;
  /** Whether the peer has adopted the agreed state. */
  isRestored: boolean;
}

export interface LockstepSummary {
  /** How many of the game's ticks were played. */
  ticks: number;
  /** The time, in ticks, that the match lost to waiting. */
  lateTicks: number;
  /**
   * The checksum of all frames: the server's, or else the majority's. It is not comparable with another
   * workflow's.
   */
  stateHash: string;
  /**
   * Each peer's checksum, or null for a peer that was gone at the end. After Ctrl-C, peers are at different
   * frames.
   */
  peerHashes: (string | null)[];
  topology: Topology;
  /** How many logic frames were played. */
  frames: number;
  /** The host of each term, in order. */
  hosts: (number | 'server')[];
  /** Counts of inputs, with one for each player in each frame. */
  inputs: {
    expected: number;
    /** Those that had not reached the host in time. */
    missing: number;
    /** The missing ones that the twin predicted. */
    twin: number;
    /** The missing ones that repeated the player's last input. */
    repeated: number;
    /** The missing ones that counted as a released controller. */
    neutral: number;
  };
  /** The first hundred desyncs. */
  desyncs: DesyncSummary[];
  /** How many desyncs there were in all. */
  desyncCount: number;
  peers: {
    /** How many frames the peer played. */
    frames: number;
    /** How many snapshots it adopted to catch up. */
    snapshots: number;
    /** Its mean upload rate. */
    kilobitsPerSecond: number;
  }[];
  /** With a server: the key columns as the server has them, by actor. */
  key?: Record<string, number[]>;
}

/** The scorer's snapshot. The keys are stored, so they must not change. */
export interface LockstepScorerState {
  /** Each node's latest report. */
  heard: Map<number, { progress: Progress; atMs: number }>;
  terms: { term: number; host: number }[];
  desyncs: Map<string, Desync>;
  forgottenDesyncs: number;
  /** The most frames that any node has played, and when that was first reported. */
  furthest: { frames: number; atMs: number };
}

export type MatchOutcome = { isOver: false } | { isOver: true; failure?: string };

/** A node that has sent no report for this long is gone. */
const GONE_MS = 10_000;
/** The run fails after this long with no progress, or this long after the last frame with a peer unrestored. */
const GIVE_UP_MS = { stalled: 120_000, disagreeing: 30_000 };
/**
 * At `suspicious`, the game itself is suspected. The summary has `listed` desyncs, and the scorer remembers
 * `known`.
 */
const MAX_DESYNCS = { suspicious: 10, listed: 100, known: 1000 };

/**
 * Follows the nodes' reports, decides when the match is over, and writes its summary. It takes no part in the
 * match.
 */
export class LockstepScorer {
  private listeningSinceMs: number | undefined;

  constructor(
    private readonly match: LockstepMatch,
    private readonly log: Record<'info' | 'warn', (text: string) => void>,
    readonly state: LockstepScorerState = {
      heard: new Map(),
      terms: [],
      desyncs: new Map(),
      forgottenDesyncs: 0,
      furthest: { frames: 0, atMs: 0 },
    },
  ) {}

  receive(progress: Progress, nowMs: number): void {
    const { state } = this;
    const { node, frames, term } = progress;
    state.heard.set(node, { progress, atMs: nowMs });
    if (frames > state.furthest.frames && !isOfPerson(progress)) state.furthest = { frames, atMs: nowMs };
    if (progress.isHost && term > (state.terms.at(-1)?.term ?? -1)) {
      state.terms.push({ term, host: node });
      if (state.terms.length > 1) this.log.info(`${nodeName(node)} is the host now`);
    }
    for (const desync of progress.desyncs) this.recordDesync(desync);
  }

  outcome(nowMs: number): MatchOutcome {
    const { match, state } = this;
    // After a restart of the scorer, a node that has not reported yet would seem gone.
    this.listeningSinceMs ??= nowMs;
    if (nowMs - this.listeningSinceMs < 2 * REPORT_EVERY_MS) return { isOver: false };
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
    if (nowMs - atMs < (isAtEnd ? GIVE_UP_MS.disagreeing : GIVE_UP_MS.stalled)) return { isOver: false };
    const gone = match.nodes.filter((node) => this.isGone(node, nowMs)).map(nodeName);
    const goneText = gone.length > 0 ? ` Gone: ${gone.join(', ')}.` : '';
    if (!isAtEnd)
      return {
        isOver: true,
        failure: `the match has stood at frame ${frames} for two minutes, since nodes that it needs are gone or cut off.${goneText}`,
      };
    // A node that never catches up, or waits for one that is gone, does not keep the others from ending.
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
    const agreeingCount = ({ hash }: Progress): number => all.filter((other) => other.hash === hash).length;
    // The report to trust is not a page, has played furthest, is the server, or has the commonest hash, in
    // that order.
    const rank = (each: Progress): number[] => [
      Number(!isOfPerson(each)),
      each.frames,
      Number(each.node === SERVER),
      agreeingCount(each),
    ];
    const { frames = 0, hash = '', origins = [] } = maxBy(all, rank) ?? {};
    const lateFrames = maxBy(all, (each) => [each.issued, each.term, each.lateFrames])?.lateFrames ?? 0;
    const twin = origins[Origin.twinInput] ?? 0;
    const repeated = origins[Origin.repeated] ?? 0;
    const neutral = origins[Origin.neutral] ?? 0;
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

  /**
   * With no host, every peer reports the same desync. A report replaces an earlier one only if it says more.
   */
  private recordDesync(desync: Desync): void {
    const { desyncs } = this.state;
    const { peer, life, restores, field, frames } = desync;
    const name = [peer, life, restores].join();
    const known = desyncs.get(name);
    if (known && detailOf(desync) <= detailOf(known)) return;
    desyncs.set(name, desync);
    if (desyncs.size > MAX_DESYNCS.known) {
      // The first desyncs stay for the summary, so the oldest one after those is forgotten.
      desyncs.delete([...desyncs.keys()][MAX_DESYNCS.listed]!);
      this.state.forgottenDesyncs++;
    }
    if (desyncs.size > MAX_DESYNCS.listed) return;
    if (!known && desyncs.size === MAX_DESYNCS.suspicious)
      this.log.warn('so many desyncs suggest a game that is not deterministic. Try it with "aif synctest".');
    if (field !== '')
      this.log.warn(
        `desync at frame ${frames - 1}: ${nodeName(peer)} was outvoted and has been restored. Its ${describeDifference(desync)}`,
      );
    else if (!known) this.log.warn(`${nodeName(peer)} is outvoted at frame ${frames - 1}`);
  }
}

/**
 * How much a report says: that the peer was outvoted, that it was also restored, or also which field was
 * wrong.
 */
function detailOf({ isRestored, field }: Desync): number {
  return Number(isRestored) + Number(field !== '');
}

/** The item with the greatest `rank`, compared lexicographically. */
function maxBy<Item>(items: readonly Item[], rank: (item: Item) => number[]): Item | undefined {
  const compare = (a: number[], b: number[]): number =>
    a.map((value, at) => b[at]! - value).find(Boolean) ?? 0;
  return [...items].sort((a, b) => compare(rank(a), rank(b)))[0];
}
