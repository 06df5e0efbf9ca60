import { rowAt, type Track } from '../../twin/history/track.js';
import { countUnseen, type UnseenValue } from '../../twin/history/unseen.js';
import { addVote, decayVotes } from '../classifier/classifier.js';
import type { Detector } from '../detector.js';
import type { Block, EvidenceFilter, RowRange } from '../evidence-filter.js';
import { accumulate } from '../ewma.js';
import { addOffence } from '../rules/rules.js';
import type { SignalSums } from '../signals/signal.js';
import { newPlayerEvidence, type PlayerEvidence, type PlayerScores, scorePlayer } from './player-evidence.js';

/** A player's standing after some new evidence. */
export interface Assessment extends PlayerScores {
  player: string;
  /** From when the evidence has built up, and the last tick that it covers. */
  fromTick: number;
  toTick: number;
  isFlagged: boolean;
  /** Whether they have just been flagged, or cleared. */
  hasFlagChanged: boolean;
  /** The rows that were read. They hold until the match's history is next cut. */
  block?: Block;
  /** The values in those rows that training never saw, which made them no evidence. */
  unseen?: UnseenValue[];
  /** How many of those rows had a placeholder for a position. */
  placeholders?: number;
}

export interface MonitorSnapshot {
  /** Of the model that the evidence is in the terms of. */
  version: string | undefined;
  dossiers: Map<string, PlayerEvidence>;
}

/** All players' blocks end at about one tick. A live match reads them over so long, which spreads the work. */
export const SPREAD_SECONDS = 0.5;
/** A flag is lifted below this score, so that one at the limit does not come and go. */
const CLEARED_BELOW = 0.75;
const CALM_BELOW = 0.3;
/** Past this many players, the one who has been away longest is forgotten, unless the match holds more at once. */
const MAX_DOSSIERS = 4096;

const startOf = ({ track, from }: RowRange): number => track.ticks[from]!;

/** What a person should be told of the rows in a block that were no evidence. */
function setAsideIn(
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
 * Watches one match. A live match, the sidecar and `aif audit` all run this, and how often they ask it to `judge`
 * changes when it answers, but not what.
 */
export class MatchMonitor {
  /** The one with the oldest news comes first. */
  readonly players = new Map<string, PlayerEvidence>();
  private mostDossiers = MAX_DOSSIERS;

  /** With no detector, it knows only the rules. Evidence in the terms of another model is not taken over. */
  constructor(
    private readonly tickRate: number,
    private readonly detector: Detector | undefined,
    saved?: MonitorSnapshot,
  ) {
    const isOwn = saved?.version === detector?.version;
    for (const [player, dossier] of saved?.dossiers ?? []) {
      const { sums, votes } = newPlayerEvidence(detector, 0);
      this.players.set(player, isOwn ? dossier : { ...dossier, sums, votes });
    }
  }

  snapshot(): MonitorSnapshot {
    return { version: this.detector?.version, dossiers: this.players };
  }

  /** The gateway has refused or clamped so many of a player's rows. */
  addViolation(player: string, tick: number, rule: string, rows: number): Assessment {
    const { offences } = this.dossierOf(player, tick);
    if (!offences.has(rule)) offences.set(rule, { rows: 0, level: 0, second: 0 });
    addOffence(offences.get(rule)!, rows, tick / this.tickRate);
    return this.assess(player, tick);
  }

  /** Reads the blocks that are whole at the match's `tick`, and at most so many. */
  assessDueBlocks(tracks: readonly Track[], tick: number, most = Infinity): Assessment[] {
    const blocks = this.dueBlocks(tracks, tick, most);
    return this.addBlocks(blocks, this.detector?.measure(blocks) ?? [], tick);
  }

  /** The first half of `judge`, for a caller whose twin answers later. */
  dueBlocks(tracks: readonly Track[], tick: number, most = Infinity): Block[] {
    const { detector } = this;
    if (!detector) return [];
    this.mostDossiers = Math.max(MAX_DOSSIERS, tracks.length);
    const { filter } = detector;
    const dueBlocks = tracks.flatMap((track) => {
      const readTick = this.players.get(track.player)?.readTick ?? -Infinity;
      return this.wholeRows(track, tracks, readTick, filter.blockTicks, tick);
    });
    return dueBlocks
      .sort((a, b) => startOf(a) - startOf(b))
      .slice(0, most)
      .map((rows) => filter.blockOf(rows));
  }

  /** The second half: adds what the detector read in the blocks that were `due`. */
  addBlocks(blocks: Block[], readings: SignalSums[], tick: number): Assessment[] {
    return readings.map((reading, at) => {
      const { filter } = this.detector!;
      const block = blocks[at]!;
      const { track, to, runs } = block;
      const toTick = track.ticks[to - 1]!;
      const dossier = this.dossierOf(track.player, startOf(block));
      accumulate(dossier.sums, reading, (toTick - dossier.readTick) / this.tickRate);
      dossier.readTick = toTick;
      const real = runs.filter((run) => run > 0).length;
      dossier.seconds +=
        ((real / Math.max(runs.length, filter.blockRows)) * filter.blockTicks) / this.tickRate;
      this.classify(dossier, block, tick);
      return { ...this.assess(track.player, toTick), block, ...setAsideIn(filter, block) };
    });
  }

  /** Where a player stands at a tick, once the rules' evidence has faded to it. */
  assess(player: string, tick: number): Assessment {
    const dossier = this.dossierOf(player, tick);
    const standing = scorePlayer(dossier, this.detector, tick / this.tickRate);
    const isFlagged = standing.score >= (dossier.isFlagged ? CLEARED_BELOW : 1);
    const hasFlagChanged = isFlagged !== dossier.isFlagged;
    const fromTick = Math.min(tick, dossier.calmTick);
    dossier.isFlagged = isFlagged;
    if (standing.score < CALM_BELOW || (hasFlagChanged && !isFlagged)) dossier.calmTick = tick;
    return { ...standing, player, fromTick, toTick: tick, isFlagged, hasFlagChanged };
  }

  /** Lets the classifier vote on each window that ends by the end of this block. */
  private classify(dossier: PlayerEvidence, { track, match, to }: Block, tick: number): void {
    const { windows } = this.detector!;
    for (const rows of windows
      ? this.wholeRows(track, match, dossier.votedTick, windows.ticks, tick, to)
      : []) {
      const cast = this.detector!.vote(rows);
      const toTick = track.ticks[rows.to - 1]!;
      const seconds = (toTick - dossier.votedTick) / this.tickRate;
      if (cast) addVote(dossier.votes, cast.vote, cast.weight, seconds);
      else if (dossier.isFlagged) decayVotes(dossier.votes, seconds);
      dossier.votedTick = toTick;
    }
  }

  /** A player's rows after `afterTick` and before row `end`, in spans of `ticks` that no further row will join. */
  private wholeRows(
    track: Track,
    match: readonly Track[],
    afterTick: number,
    ticks: number,
    now: number,
    end = track.length,
  ): RowRange[] {
    const { filter } = this.detector!;
    const lastTick = track.ticks[track.length - 1]!;
    // Rows may come late, so the match's tick alone closes a span only after a while.
    const knownTick = Math.max(lastTick, now - filter.format.timing.maxGap);
    const spans: RowRange[] = [];
    for (let from = rowAt(track, afterTick) + 1; from < end && track.ticks[from]! + ticks - 1 <= knownTick;) {
      const rows = filter.rangeFrom(track, match, from, ticks);
      if (rows.to > end) break;
      spans.push(rows);
      from = rows.to;
    }
    return spans;
  }

  private dossierOf(player: string, tick: number): PlayerEvidence {
    const { players: dossiers } = this;
    const dossier = dossiers.get(player) ?? newPlayerEvidence(this.detector, tick);
    dossiers.delete(player);
    dossiers.set(player, dossier);
    if (dossiers.size > this.mostDossiers) dossiers.delete(dossiers.keys().next().value!);
    return dossier;
  }
}
