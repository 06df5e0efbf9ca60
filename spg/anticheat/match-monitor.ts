import { rowAt, type Track } from '../twin/history/track.js';
import { countUnseen, type UnseenValue } from '../twin/history/unseen.js';
import { addVote, fadeVotes } from './classifier/classifier.js';
import type { Detector } from './detector.js';
import { accumulate } from './evidence.js';
import type { Block, Footing, Rows } from './footing.js';
import { newPlayerEvidence, type PlayerEvidence, type Standing, standingOf } from './player-evidence.js';
import { addOffence } from './rules/rules.js';
import type { Reading } from './signals/signal.js';

/** A player's standing after some new evidence. */
export interface Review extends Standing {
  player: string;
  /** From when the evidence has built up, and the last tick that it covers. */
  fromTick: number;
  toTick: number;
  isFlagged: boolean;
  /** Whether they have just been flagged, or cleared. */
  isNews: boolean;
  /** The rows that were read. They hold until the match's history is next cut. */
  block?: Block;
  /** The values in those rows that training never saw, which made them no evidence. */
  unseen?: UnseenValue[];
  /** How many of those rows had a placeholder for a position. */
  placeholders?: number;
}

export interface SavedWatch {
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

const startOf = ({ track, from }: Rows): number => track.ticks[from]!;

/** What a person should be told of the rows in a block that were no evidence. */
function setAsideIn(footing: Footing, { track, from, runs }: Block): Pick<Review, 'unseen' | 'placeholders'> {
  const unseen: UnseenValue[] = [];
  let placeholders = 0;
  runs.forEach((run, at) => {
    if (run > 0) return;
    countUnseen(unseen, footing.format, track, from + at);
    if (footing.isPlaceholder(track, from + at)) placeholders++;
  });
  return { unseen, placeholders };
}

/**
 * Watches one match. A live match, the sidecar and `aif audit` all run this, and how often they ask it to `judge`
 * changes when it answers, but not what.
 */
export class MatchMonitor {
  /** The one with the oldest news comes first. */
  readonly dossiers = new Map<string, PlayerEvidence>();
  private mostDossiers = MAX_DOSSIERS;

  /** With no detector, it knows only the rules. Evidence in the terms of another model is not taken over. */
  constructor(
    private readonly tickRate: number,
    private readonly detector: Detector | undefined,
    saved?: SavedWatch,
  ) {
    const isOwn = saved?.version === detector?.version;
    for (const [player, dossier] of saved?.dossiers ?? []) {
      const { sums, votes } = newPlayerEvidence(detector, 0);
      this.dossiers.set(player, isOwn ? dossier : { ...dossier, sums, votes });
    }
  }

  snapshot(): SavedWatch {
    return { version: this.detector?.version, dossiers: this.dossiers };
  }

  /** The gateway has refused or clamped so many of a player's rows. */
  offend(player: string, tick: number, rule: string, rows: number): Review {
    const { offences } = this.dossierOf(player, tick);
    if (!offences.has(rule)) offences.set(rule, { rows: 0, level: 0, second: 0 });
    addOffence(offences.get(rule)!, rows, tick / this.tickRate);
    return this.review(player, tick);
  }

  /** Reads the blocks that are whole at the match's `tick`, and at most so many. */
  judge(tracks: readonly Track[], tick: number, most = Infinity): Review[] {
    const blocks = this.due(tracks, tick, most);
    return this.weigh(blocks, this.detector?.read(blocks) ?? [], tick);
  }

  /** The first half of `judge`, for a caller whose twin answers later. */
  due(tracks: readonly Track[], tick: number, most = Infinity): Block[] {
    const { detector } = this;
    if (!detector) return [];
    this.mostDossiers = Math.max(MAX_DOSSIERS, tracks.length);
    const { footing } = detector;
    const due = tracks.flatMap((track) => {
      const readTick = this.dossiers.get(track.player)?.readTick ?? -Infinity;
      return this.wholeRows(track, tracks, readTick, footing.blockTicks, tick);
    });
    return due
      .sort((a, b) => startOf(a) - startOf(b))
      .slice(0, most)
      .map((rows) => footing.blockOf(rows));
  }

  /** The second half: adds what the detector read in the blocks that were `due`. */
  weigh(blocks: Block[], readings: Reading[], tick: number): Review[] {
    return readings.map((reading, at) => {
      const { footing } = this.detector!;
      const block = blocks[at]!;
      const { track, to, runs } = block;
      const toTick = track.ticks[to - 1]!;
      const dossier = this.dossierOf(track.player, startOf(block));
      accumulate(dossier.sums, reading, (toTick - dossier.readTick) / this.tickRate);
      dossier.readTick = toTick;
      const real = runs.filter((run) => run > 0).length;
      dossier.seconds +=
        ((real / Math.max(runs.length, footing.blockRows)) * footing.blockTicks) / this.tickRate;
      this.classify(dossier, block, tick);
      return { ...this.review(track.player, toTick), block, ...setAsideIn(footing, block) };
    });
  }

  /** Where a player stands at a tick, once the rules' evidence has faded to it. */
  review(player: string, tick: number): Review {
    const dossier = this.dossierOf(player, tick);
    const standing = standingOf(dossier, this.detector, tick / this.tickRate);
    const isFlagged = standing.score >= (dossier.isFlagged ? CLEARED_BELOW : 1);
    const isNews = isFlagged !== dossier.isFlagged;
    const fromTick = Math.min(tick, dossier.calmTick);
    dossier.isFlagged = isFlagged;
    if (standing.score < CALM_BELOW || (isNews && !isFlagged)) dossier.calmTick = tick;
    return { ...standing, player, fromTick, toTick: tick, isFlagged, isNews };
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
      else if (dossier.isFlagged) fadeVotes(dossier.votes, seconds);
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
  ): Rows[] {
    const { footing } = this.detector!;
    const lastTick = track.ticks[track.length - 1]!;
    // Rows may come late, so the match's tick alone closes a span only after a while.
    const knownTick = Math.max(lastTick, now - footing.format.timing.maxGap);
    const spans: Rows[] = [];
    for (let from = rowAt(track, afterTick) + 1; from < end && track.ticks[from]! + ticks - 1 <= knownTick;) {
      const rows = footing.rowsFrom(track, match, from, ticks);
      if (rows.to > end) break;
      spans.push(rows);
      from = rows.to;
    }
    return spans;
  }

  private dossierOf(player: string, tick: number): PlayerEvidence {
    const { dossiers } = this;
    const dossier = dossiers.get(player) ?? newPlayerEvidence(this.detector, tick);
    dossiers.delete(player);
    dossiers.set(player, dossier);
    if (dossiers.size > this.mostDossiers) dossiers.delete(dossiers.keys().next().value!);
    return dossier;
  }
}
