import { rowAt, type Track } from '../../twin/history/track.js';
import { countUnseen, type UnseenValue } from '../../twin/history/unseen.js';
import { addVote, decayVotes } from '../classifier/classifier.js';
import type { Detector, SignalScore } from '../detector.js';
import {
  type Block,
  countUsableRows,
  type EvidenceFilter,
  lastTickOf,
  type RowRange,
} from '../evidence-filter.js';
import { accumulate } from '../ewma.js';
import { addOffence } from '../rules/rules.js';
import { signalsOfSnapshotV1 } from '../migrations/monitor-snapshot-v1.js';
import { Lobby } from '../staleness/lobby.js';
import { RecentMatches, type Staleness } from '../staleness/recent-matches.js';
import { isLobbyWide } from '../staleness/stale-signals.js';
import type { SignalSums } from '../signals/signal.js';
import { newPlayerEvidence, type PlayerEvidence, type PlayerScores, scorePlayer } from './player-evidence.js';

/** A player's scores after some new evidence. */
export interface Assessment extends PlayerScores {
  player: string;
  /** The tick from which the evidence has built up. */
  fromTick: number;
  /** The last tick that the evidence covers. */
  toTick: number;
  isFlagged: boolean;
  /** Whether the player has just been flagged or cleared. */
  hasFlagChanged: boolean;
  /** Whether a signal would flag the player, were the model not stale. */
  isExcused: boolean;
  /** Whether all that flags the player is shared by most of their match. It may be the first match after a patch. */
  isSharedByLobby: boolean;
  /** The block that was measured. Its row numbers are valid only until the match's history is next trimmed. */
  block?: Block;
  /** The category values in the block that training never saw. Their rows are no evidence. */
  unseen?: UnseenValue[];
  /** How many of the block's rows had a placeholder for a position. */
  placeholders?: number;
}

export interface MonitorSnapshot {
  /** The version of the model that the evidence was measured with. */
  version: string | undefined;
  /** The names of the signals in each player's sums. */
  signals?: string[];
  /** The evidence against each player. Stored snapshots fix this key's name. */
  dossiers: Map<string, PlayerEvidence>;
}

/** All players' blocks end at about the same tick. A live match spreads the work of measuring them over this time. */
export const SPREAD_SECONDS = 0.5;
/** A flag is lifted only below this score. The hysteresis keeps a flag at the limit from coming and going. */
const CLEAR_SCORE = 0.75;
/** From this score on, evidence is said to build up and the player is a suspect. One violation of a rule reaches it. */
const CALM_SCORE = 0.3;
/** Past this many players, the one who has been away longest is evicted, unless the match holds more at once. */
const MAX_PLAYERS = 4096;

const firstTickOf = ({ track, from }: RowRange): number => track.ticks[from]!;

/** Counts the rows of a block that were excluded for an unseen category or a placeholder. An audit reports both. */
function countExcludedRows(
  filter: EvidenceFilter,
  { track, from, runs }: Block,
): Pick<Assessment, 'unseen' | 'placeholders'> {
  const unseen: UnseenValue[] = [];
  let placeholders = 0;
  runs.forEach((run, at) => {
    if (run > 0) return;
    countUnseen(unseen, filter.format, track, from + at);
    if (filter.isPlaceholder(track, from + at)) placeholders++;
  });
  return { unseen, placeholders };
}

/**
 * Gathers the evidence against each player of one match, and raises and lifts their flags. A live match, the sidecar
 * and `aif audit` all use it. How often they call it changes when an assessment comes, but not what it says.
 */
export class MatchMonitor {
  /** The order is that of an LRU cache: the player who was updated longest ago comes first. */
  readonly players = new Map<string, PlayerEvidence>();
  private readonly lobby = new Lobby();
  private maxPlayers = MAX_PLAYERS;

  /**
   * With no detector, only the rules count. Saved sums and votes are dropped if another model measured them. Matches
   * that share `staleness` decide together whether the model is stale, by the players for whom `isVoter` holds.
   */
  constructor(
    private readonly tickRate: number,
    private readonly detector: Detector | undefined,
    saved?: MonitorSnapshot,
    private readonly staleness: Staleness = new RecentMatches(),
    private readonly isVoter: (player: string) => boolean = () => true,
  ) {
    for (const [player, evidence] of saved?.dossiers ?? []) {
      let { sums, votes } = newPlayerEvidence(detector, 0);
      if (detector && saved!.version === detector.version) {
        sums = detector.reorderSums(
          evidence.sums,
          saved!.signals ?? signalsOfSnapshotV1(detector.manifest.layout),
        );
        votes = evidence.votes;
      }
      this.players.set(player, { ...evidence, sums, votes });
    }
    // Without its lobby, a restored match would flag the first player who is assessed, though the model is stale.
    for (const [player, evidence] of this.players) if (isVoter(player)) this.scoreSignals(player, evidence);
  }

  snapshot(): MonitorSnapshot {
    return { version: this.detector?.version, signals: this.detector?.signalNames, dossiers: this.players };
  }

  /** Withdraws the votes of players who may no longer vote, since they would never be brought up to date. */
  dropFormerVoters(): void {
    for (const [player, evidence] of this.players)
      if (!this.isVoter(player) && this.lobby.remove(evidence)) this.staleness.update(this.lobby);
  }

  /** Records that the gateway has refused or clamped `rows` of a player's rows for breaking a rule. */
  addViolation(player: string, tick: number, rule: string, rows: number): Assessment {
    const { offences } = this.evidenceOf(player, tick);
    if (!offences.has(rule)) offences.set(rule, { rows: 0, level: 0, second: 0 });
    addOffence(offences.get(rule)!, rows, tick / this.tickRate);
    return this.assess(player, tick);
  }

  /** Measures the blocks that are complete at the match's `tick`, and assesses the player after each. */
  assessDueBlocks(tracks: readonly Track[], tick: number, maxBlocks = Infinity): Assessment[] {
    const blocks = this.dueBlocks(tracks, tick, maxBlocks);
    return this.addBlocks(blocks, this.detector?.measure(blocks) ?? [], tick);
  }

  /**
   * The complete blocks of the `judged` tracks that have not been added yet, oldest first. A caller measures them and
   * calls `addBlocks`.
   */
  dueBlocks(tracks: readonly Track[], tick: number, maxBlocks = Infinity, judged = tracks): Block[] {
    if (!this.detector) return [];
    const { filter } = this.detector;
    this.maxPlayers = Math.max(MAX_PLAYERS, tracks.length);
    const ranges = judged.flatMap((track) => {
      const readTick = this.players.get(track.player)?.readTick ?? -Infinity;
      const unread = { track, match: tracks, from: rowAt(track, readTick) + 1, to: track.length };
      return this.completeRanges(unread, filter.blockTicks, tick);
    });
    return ranges
      .sort((a, b) => firstTickOf(a) - firstTickOf(b))
      .slice(0, maxBlocks)
      .map((rows) => filter.blockOf(rows));
  }

  /** Adds the sums that were measured for each of the `dueBlocks`, and assesses the player after each. */
  addBlocks(blocks: Block[], sums: SignalSums[], tick: number): Assessment[] {
    return sums.map((blockSums, at) => this.addBlock(blocks[at]!, blockSums, tick));
  }

  /** Passes over a player's unread play before `tick`. Their evidence does not fade for play that is not judged. */
  skipTo(player: string, tick: number): void {
    const evidence = this.evidenceOf(player, tick);
    if (evidence.readTick < tick - 1) evidence.readTick = evidence.votedTick = tick - 1;
  }

  /** How strong a claim a player has to be judged out of turn, from 0 for none to 1. */
  suspicionOf(player: string): number {
    const score = this.players.get(player)?.score ?? 0;
    return score < CALM_SCORE ? 0 : Math.min(1, score);
  }

  /** Scores a player at a tick, and raises or lifts their flag. */
  assess(player: string, tick: number): Assessment {
    const evidence = this.evidenceOf(player, tick);
    const measured = this.scoreSignals(player, evidence);
    const counted = measured.map((each) => (this.isStale(each) ? { ...each, score: 0 } : each));
    const scores = scorePlayer(evidence, counted, this.detector?.manifest.labels, tick / this.tickRate);
    const isFlagged = scores.score >= (evidence.isFlagged ? CLEAR_SCORE : 1);
    const hasFlagChanged = isFlagged !== evidence.isFlagged;
    const fromTick = Math.min(tick, evidence.calmTick);
    evidence.isFlagged = isFlagged;
    evidence.score = Math.max(...Object.values(scores.layers));
    if (scores.score < CALM_SCORE || (hasFlagChanged && !isFlagged)) evidence.calmTick = tick;
    const isExcused = measured.some((each) => each.score >= CLEAR_SCORE && this.isStale(each));
    const isSharedByLobby = isFlagged && this.isSharedByLobby(scores);
    return {
      ...scores,
      player,
      fromTick,
      toTick: tick,
      isFlagged,
      hasFlagChanged,
      isExcused,
      isSharedByLobby,
    };
  }

  /** Scores a player's signals, and counts them towards whether the model is stale. */
  private scoreSignals(player: string, evidence: PlayerEvidence): SignalScore[] {
    const scores = this.detector?.scoreSignals(evidence.sums) ?? [];
    if (this.isVoter(player) && this.lobby.update(evidence, scores)) this.staleness.update(this.lobby);
    return scores;
  }

  private isStale({ signal: { name }, side }: SignalScore): boolean {
    return this.staleness.signals.some((stale) => stale.signal === name && stale.side === side);
  }

  private isSharedByLobby({ layers, signals }: PlayerScores): boolean {
    const flagging = signals.filter(({ score }) => score >= 1);
    return (
      Math.max(layers.rules, layers.labels) < 1 &&
      flagging.every(({ signal }) => signal.asks === 'game') &&
      signals.some(({ signal, side, score }) => score > 0 && isLobbyWide(this.lobby, signal, side))
    );
  }

  private addBlock(block: Block, blockSums: SignalSums, tick: number): Assessment {
    const { filter } = this.detector!;
    const { player } = block.track;
    const toTick = lastTickOf(block);
    const evidence = this.evidenceOf(player, firstTickOf(block));
    accumulate(evidence.sums, blockSums, (toTick - evidence.readTick) / this.tickRate);
    evidence.readTick = toTick;
    const usableShare = countUsableRows(block) / Math.max(block.runs.length, filter.blockRows);
    evidence.seconds += (usableShare * filter.blockTicks) / this.tickRate;
    this.classify(evidence, block, tick);
    return { ...this.assess(player, toTick), block, ...countExcludedRows(filter, block) };
  }

  /** Lets the classifier vote on each window that ends by the end of this block. */
  private classify(evidence: PlayerEvidence, { track, match, to }: Block, tick: number): void {
    const detector = this.detector!;
    if (!detector.windows) return;
    const unvoted = { track, match, from: rowAt(track, evidence.votedTick) + 1, to };
    for (const rows of this.completeRanges(unvoted, detector.windows.ticks, tick)) {
      const result = detector.vote(rows);
      const toTick = lastTickOf(rows);
      const seconds = (toTick - evidence.votedTick) / this.tickRate;
      const decaySeconds = Math.min(seconds, detector.windows.maxDecaySeconds);
      if (result) addVote(evidence.votes, result.vote, result.weight, decaySeconds);
      else if (evidence.isFlagged) decayVotes(evidence.votes, seconds);
      evidence.votedTick = toTick;
    }
  }

  /** Cuts rows into ranges of `rangeTicks`, and returns those that no further row can join at the tick `now`. */
  private completeRanges({ track, match, from, to }: RowRange, rangeTicks: number, now: number): RowRange[] {
    const { filter } = this.detector!;
    const lastTick = track.ticks[track.length - 1]!;
    // Rows may come late, so with no later row a range is closed only once the match is well past it.
    const closedTick = Math.max(lastTick, now - filter.format.timing.maxGap);
    const ranges: RowRange[] = [];
    while (from < to && track.ticks[from]! + rangeTicks - 1 <= closedTick) {
      const range = filter.rangeFrom(track, match, from, rangeTicks);
      if (range.to > to) break;
      ranges.push(range);
      from = range.to;
    }
    return ranges;
  }

  /** Finds or creates a player's evidence, and marks it as the most recently used. */
  private evidenceOf(player: string, tick: number): PlayerEvidence {
    const { players } = this;
    const evidence = players.get(player) ?? newPlayerEvidence(this.detector, tick);
    players.delete(player);
    players.set(player, evidence);
    if (players.size > this.maxPlayers) players.delete(players.keys().next().value!);
    return evidence;
  }
}
