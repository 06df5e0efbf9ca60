// Trains the classifier on a recording's labels, and sets its limit on the votes for honest players who were held out.
import { setImmediate } from 'node:timers/promises';
import { quantile } from '../../../netcode/quantile.js';
import { createRandom, shuffled } from '../../../netcode/random.js';
import { drawCounts } from '../../evaluation/statistics/bootstrap.js';
import { clamp } from '../../game/layout.js';
import type { MatchEntry } from '../../recordings/recording.js';
import { extent, mean, sum } from '../../statistics.js';
import { MatchTracks } from '../../twin/history/match-tracks.js';
import type { Track } from '../../twin/history/track.js';
import { areaUnderCurve } from '../auc.js';
import { addVote, combineVotes, likeness } from '../classifier/classifier.js';
import { type RankTerm, RegressionBuilder, regressionVote } from '../classifier/logistic-regression.js';
import { type Tree, TreeBuilder, treeVote } from '../classifier/random-forest.js';
import { type FeatureSettings, type FeatureWindow, WindowFeatures } from '../classifier/window-features.js';
import type { EvidenceFilter, RowRange } from '../evidence-filter.js';
import type { LabelLayer } from '../manifest.js';
import { numberPeople } from '../people.js';
import { thresholdFor } from './threshold.js';

export interface LabelLayerOptions {
  features: FeatureSettings;
  falseAlarmHours: number;
  /** About how many windows to train on. */
  windows: number;
  seed: number;
  /** Says whether the given share of this layer's time has been used up. */
  isOverdue: (share: number) => boolean;
}

/** With few windows a tree is cheap and noisy, so there are more of them: about `windows` windows in all their bags. */
const TREES = { windows: 400_000, fewest: 150, most: 500, whenOverdue: 24 };
const FOLDS = 5;
const MIN_PLAYERS_PER_CLASS = 2;
/** If windows must be left out, each player keeps at least this many, and whole matches are left out instead. */
const MIN_WINDOWS_PER_PLAYER = 8;
/** The share of the time that may go into reading, which leaves the rest for the trees. */
const READING_TIME_SHARE = 0.6;
/** The vote on a player who was in the bag of every tree. */
const UNDECIDED_VOTE = 0.5;
/** Below this limit, a player could be flagged though most votes are for honest. */
const MIN_LIMIT = 0.5;
/** The usual range leaves out this share of the honest players at each end. */
const USUAL_TAIL_SHARE = 0.025;
const SHUFFLE_STREAM = 5;
const FOREST_STREAM = 6;

/** One player's windows from one match. */
interface PlayerWindows {
  player: string;
  isLabelled: boolean;
  windows: FeatureWindow[];
}

function countLabelled(players: PlayerWindows[]): number {
  return players.filter(({ isLabelled }) => isLabelled).length;
}

function hasBothClasses(players: PlayerWindows[]): boolean {
  const labelled = countLabelled(players);
  return Math.min(labelled, players.length - labelled) >= MIN_PLAYERS_PER_CLASS;
}

/** Cuts a player's play into windows, and extracts an evenly spaced `share` of them. */
function sampleWindows(
  filter: EvidenceFilter,
  features: WindowFeatures,
  track: Track,
  match: Track[],
  share: number,
): FeatureWindow[] {
  const ranges: RowRange[] = [];
  for (let from = 0; from < track.length; from = ranges.at(-1)!.to)
    ranges.push(filter.rangeFrom(track, match, from, features.ticks));
  const count = Math.min(ranges.length, Math.max(MIN_WINDOWS_PER_PLAYER, share * ranges.length));
  const stride = ranges.length / count;
  return ranges.filter((_, at) => at % stride < 1).flatMap((rows) => features.extract(rows) ?? []);
}

/** Reads matches in random order until it has both classes, and either enough windows or no more time. */
async function readWindows(
  filter: EvidenceFilter,
  features: WindowFeatures,
  matches: MatchEntry[],
  options: LabelLayerOptions,
): Promise<PlayerWindows[]> {
  const windowRows = features.ticks / filter.format.profile.spacing;
  const share = (options.windows * windowRows) / sum(matches.map(({ rows }) => rows));
  const players: PlayerWindows[] = [];
  let windowCount = 0;
  for (const entry of shuffled(matches, createRandom(options.seed, SHUFFLE_STREAM))) {
    if (
      hasBothClasses(players) &&
      (windowCount > 2 * options.windows || options.isOverdue(READING_TIME_SHARE))
    )
      break;
    const match = await entry.load();
    const { tracks } = new MatchTracks(filter.format).addAll(match);
    for (const [at, { player, label }] of match.players.entries()) {
      const windows = sampleWindows(filter, features, tracks[at]!, tracks, share);
      if (windows.length > 0) players.push({ player, isLabelled: label !== undefined, windows });
      windowCount += windows.length;
    }
    await setImmediate();
  }
  return players;
}

function samplesOf(players: PlayerWindows[]): { samples: Float32Array[]; labels: boolean[] } {
  return {
    samples: players.flatMap(({ windows }) => windows.map(({ features }) => features)),
    labels: players.flatMap(({ windows, isLabelled }) => windows.map(() => isLabelled)),
  };
}

/** The weight of every window. Each player in the bag weighs the same however long they played, and so do both classes. */
function windowWeights(players: PlayerWindows[], timesDrawn: number[]): Float64Array {
  const drawsOf = (isLabelled: boolean): number =>
    sum(timesDrawn.filter((_, at) => players[at]!.isLabelled === isLabelled)) || 1;
  const [honest, labelled] = [drawsOf(false), drawsOf(true)];
  const weights = players.flatMap(({ windows, isLabelled }, at) => {
    const playerWeight = timesDrawn[at]! / (isLabelled ? labelled : honest);
    const total = sum(windows.map(({ weight }) => weight));
    return windows.map(({ weight }) => (playerWeight * weight) / Math.max(1, total));
  });
  return Float64Array.from(weights);
}

/**
 * Builds each tree on people who are drawn with replacement. `votes` holds the mean out-of-bag vote on each window of
 * each player, which comes from the trees that did not draw that person.
 */
async function buildForest(
  players: PlayerWindows[],
  options: LabelLayerOptions,
): Promise<{ trees: Tree[]; votes: number[][] }> {
  const random = createRandom(options.seed, FOREST_STREAM);
  const people = numberPeople(players.map(({ player }) => player));
  const peopleCount = new Set(people).size;
  const { samples, labels } = samplesOf(players);
  const builder = new TreeBuilder(samples, labels);
  const outOfBag = players.map(({ windows }) => ({ treeCount: 0, voteSums: windows.map(() => 0) }));
  const trees: Tree[] = [];
  while (trees.length < clamp(TREES.windows / samples.length, TREES.fewest, TREES.most)) {
    if (trees.length >= TREES.whenOverdue && options.isOverdue(1)) break;
    const draws = drawCounts(peopleCount, random);
    const timesDrawn = people.map((person) => draws[person]!);
    const tree = builder.build(windowWeights(players, timesDrawn), random);
    trees.push(tree);
    for (const [at, { windows }] of players.entries()) {
      if (timesDrawn[at]! > 0) continue;
      const totals = outOfBag[at]!;
      totals.treeCount++;
      windows.forEach(({ features }, window) => (totals.voteSums[window]! += treeVote(tree, features)));
    }
    await setImmediate();
  }
  const votes = outOfBag.map(({ treeCount, voteSums }) =>
    voteSums.map((voteSum) => (treeCount > 0 ? voteSum / treeCount : UNDECIDED_VOTE)),
  );
  return { trees, votes };
}

/** Deals the people into folds. The labelled ones go first, so that each fold has its share of them. */
function foldsOf(players: PlayerWindows[]): number[] {
  const people = numberPeople(players.map(({ player }) => player));
  const order = new Set([...people.filter((_, at) => players[at]!.isLabelled), ...people]);
  const folds = new Map([...order].map((person, at) => [person, at % FOLDS]));
  return people.map((person) => folds.get(person)!);
}

/** Fits the regression to everyone. `votes` holds each window's vote from a regression that left out its person's fold. */
async function buildRegression(
  players: PlayerWindows[],
): Promise<{ regression: RankTerm[]; votes: number[][] }> {
  const { samples, labels } = samplesOf(players);
  const builder = new RegressionBuilder(samples, labels);
  const folds = foldsOf(players);
  const fitWithout = (fold: number): RankTerm[] =>
    builder.build(
      windowWeights(
        players,
        folds.map((each) => Number(each !== fold)),
      ),
    );
  const heldOut: RankTerm[][] = [];
  for (let fold = 0; fold < FOLDS; fold++) {
    heldOut.push(fitWithout(fold));
    await setImmediate();
  }
  const votes = players.map(({ windows }, at) =>
    windows.map(({ features }) => regressionVote(heldOut[folds[at]!]!, features)),
  );
  return {
    regression: builder.build(
      windowWeights(
        players,
        players.map(() => 1),
      ),
    ),
    votes,
  };
}

/** Adds a player's votes up as a match would, and returns their last likeness and their highest. */
function replayVotes(
  windows: FeatureWindow[],
  votes: number[],
  windowSeconds: number,
  honestMean: number,
): { score: number; peak: number } {
  const running = { sum: 0, weight: 0 };
  let peak = 0;
  for (const [at, { weight }] of windows.entries()) {
    addVote(running, votes[at]!, weight, windowSeconds);
    peak = Math.max(peak, likeness(running, honestMean));
  }
  return { score: likeness(running, honestMean), peak };
}

function limitFor(honestPeaks: number[], allowedFlags: number): number {
  // Votes end at 1 but an exponential tail does not, so the limit stops halfway from the highest honest peak to 1.
  const ceiling = (extent(honestPeaks).max + 1) / 2;
  return Math.max(MIN_LIMIT, Math.min(thresholdFor(honestPeaks, allowedFlags), ceiling));
}

/** Returns null if there are too few honest players, or too few labelled ones. */
export async function trainLabelLayer(
  filter: EvidenceFilter,
  matches: MatchEntry[],
  options: LabelLayerOptions,
): Promise<LabelLayer | null> {
  const features = new WindowFeatures(filter, options.features);
  const players = await readWindows(filter, features, matches, options);
  if (!hasBothClasses(players)) return null;
  const { regression, votes: regressionVotes } = await buildRegression(players);
  const { trees, votes: forestVotes } = await buildForest(players, options);
  const votes = forestVotes.map((ofPlayer, at) =>
    ofPlayer.map((vote, window) => combineVotes(vote, regressionVotes[at]![window]!)),
  );
  const honestMean = mean(votes.filter((_, at) => !players[at]!.isLabelled).map(mean));
  const windowSeconds = features.ticks / filter.format.layout.tickRate;
  const scored = players.map(({ player, isLabelled, windows }, at) => ({
    ...replayVotes(windows, votes[at]!, windowSeconds, honestMean),
    group: player,
    isLabelled,
    hours: (windows.length * windowSeconds) / 3600,
  }));
  const honest = scored.filter(({ isLabelled }) => !isLabelled);
  const honestPeaks = honest.map(({ peak }) => peak);
  const honestScores = honest.map(({ score }) => score);
  const honestScoreAt = (share: number): number => quantile(honestScores, share)!;
  const allowedFlags = sum(honest.map(({ hours }) => hours)) / options.falseAlarmHours;
  return {
    ...options.features,
    trees,
    regression,
    usual: honestMean,
    usualRange: [honestScoreAt(USUAL_TAIL_SHARE), honestScoreAt(1 - USUAL_TAIL_SHARE)],
    limit: limitFor(honestPeaks, allowedFlags),
    honest: honest.length,
    labelled: countLabelled(players),
    auc: areaUnderCurve(scored, 0)!.value,
  };
}
