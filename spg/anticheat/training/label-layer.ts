// Learns the classifier from a recording's labels.
import { setImmediate } from 'node:timers/promises';
import { createRandom, shuffled } from '../../../netcode/random.js';
import type { MatchEntry } from '../../recordings/recording.js';
import { mean } from '../../statistics.js';
import { MatchTracks } from '../../twin/history/match-tracks.js';
import type { Track } from '../../twin/history/track.js';
import { areaUnderCurve, personIds } from '../auc.js';
import { addVote, likeness } from '../classifier/classifier.js';
import { type Tree, TreeBuilder, treeVote } from '../classifier/random-forest.js';
import { BLOCKS_PER_WINDOW, type FeatureWindow, WindowFeatures } from '../classifier/window-features.js';
import type { EvidenceFilter } from '../evidence-filter.js';
import type { LabelLayer } from '../manifest.js';
import { thresholdFor } from './threshold.js';

export interface LabelOptions {
  switches: number[];
  falseAlarmHours: number;
  /** About how many windows are trained on. */
  windows: number;
  seed: number;
  /** Asked with the share of the time that the work so far may have taken. */
  isOverdue: (share: number) => boolean;
}

const TREES = { wanted: 200, fewest: 24 };
const FEWEST_OF_A_KIND = 2;
/** Where windows have to be left out, a player keeps at least so many, and matches are left out instead. */
const FEWEST_WINDOWS_EACH = 8;

interface Play {
  player: string;
  isLabelled: boolean;
  windows: FeatureWindow[];
}

/** That share of a player's windows, from all over their play. */
function windowsOf(
  filter: EvidenceFilter,
  windows: WindowFeatures,
  track: Track,
  match: Track[],
  share: number,
): FeatureWindow[] {
  const all = [];
  for (let from = 0; from < track.length; from = all.at(-1)!.to)
    all.push(filter.rangeFrom(track, match, from, windows.ticks));
  const step = all.length / Math.min(all.length, Math.max(FEWEST_WINDOWS_EACH, share * all.length));
  return all.filter((_, at) => at % step < 1).flatMap((rows) => windows.describe(rows) ?? []);
}

async function readPlays(
  filter: EvidenceFilter,
  matches: MatchEntry[],
  options: LabelOptions,
): Promise<Play[]> {
  const windows = new WindowFeatures(filter, options.switches);
  const rows = matches.reduce((sum, entry) => sum + entry.rows, 0);
  const share = (options.windows * BLOCKS_PER_WINDOW * filter.blockRows) / rows;
  const plays: Play[] = [];
  const counts = { honest: 0, labelled: 0, windows: 0 };
  for (const entry of shuffled(matches, createRandom(options.seed, 5))) {
    const hasBoth = Math.min(counts.honest, counts.labelled) >= FEWEST_OF_A_KIND;
    if (hasBoth && (counts.windows > 2 * options.windows || options.isOverdue(0.6))) break;
    const match = await entry.load();
    const { tracks } = new MatchTracks(filter.format).addAll(match);
    match.players.forEach(({ player, label }, at) => {
      const own = windowsOf(filter, windows, tracks[at]!, tracks, share);
      if (own.length === 0) return;
      plays.push({ player, isLabelled: label !== undefined, windows: own });
      counts[label === undefined ? 'honest' : 'labelled']++;
      counts.windows += own.length;
    });
    await setImmediate();
  }
  return plays;
}

/**
 * Each tree is grown on people drawn with replacement, and votes on the rest. Every play weighs the same, however
 * long, and so do the two kinds together.
 */
async function growForest(
  plays: Play[],
  options: LabelOptions,
): Promise<{ trees: Tree[]; votes: number[][] }> {
  const random = createRandom(options.seed, 6);
  const people = personIds(plays.map(({ player }) => player));
  const distinct = [...new Set(people)];
  const labelled = plays.filter(({ isLabelled }) => isLabelled).length;
  const grower = new TreeBuilder(
    plays.flatMap(({ windows }) => windows.map(({ features }) => features)),
    plays.flatMap(({ windows, isLabelled }) => windows.map(() => isLabelled)),
  );
  const strangers = plays.map(({ windows }) => ({ count: 0, sums: windows.map(() => 0) }));
  const trees: Tree[] = [];
  while (trees.length < TREES.wanted && (trees.length < TREES.fewest || !options.isOverdue(1))) {
    const draws = new Map<string, number>();
    for (let draw = 0; draw < distinct.length; draw++) {
      const person = distinct[Math.floor(random() * distinct.length)]!;
      draws.set(person, (draws.get(person) ?? 0) + 1);
    }
    const weights = plays.flatMap(({ windows, isLabelled }, at) => {
      const own = (draws.get(people[at]!) ?? 0) / (isLabelled ? labelled : plays.length - labelled);
      return windows.map(({ weight }) => (own * weight) / windows.length);
    });
    const tree = grower.build(Float64Array.from(weights), random);
    trees.push(tree);
    strangers.forEach((stranger, at) => {
      if (draws.has(people[at]!)) return;
      stranger.count++;
      plays[at]!.windows.forEach(({ features }, each) => (stranger.sums[each]! += treeVote(tree, features)));
    });
    await setImmediate();
  }
  return {
    trees,
    votes: strangers.map(({ count, sums }) => sums.map((sum) => (count > 0 ? sum / count : 0.5))),
  };
}

/** Null if there are too few players of either kind. */
export async function trainLabelLayer(
  filter: EvidenceFilter,
  matches: MatchEntry[],
  options: LabelOptions,
): Promise<LabelLayer | null> {
  const plays = await readPlays(filter, matches, options);
  const labelled = plays.filter(({ isLabelled }) => isLabelled).length;
  if (Math.min(labelled, plays.length - labelled) < FEWEST_OF_A_KIND) return null;
  const { trees, votes } = await growForest(plays, options);
  const usual = mean(votes.filter((_, at) => !plays[at]!.isLabelled).map(mean));
  const seconds = (BLOCKS_PER_WINDOW * filter.blockTicks) / filter.format.layout.tickRate;
  const judged = plays.map(({ player, isLabelled, windows }, at) => {
    const running = { sum: 0, weight: 0 };
    let peak = 0;
    windows.forEach(({ weight }, each) => {
      addVote(running, votes[at]![each]!, weight, seconds);
      peak = Math.max(peak, likeness(running, usual));
    });
    return {
      group: player,
      isLabelled,
      score: likeness(running, usual),
      peak,
      hours: (windows.length * seconds) / 3600,
    };
  });
  const honest = judged.filter(({ isLabelled }) => !isLabelled);
  const peaks = honest.map(({ peak }) => peak);
  const allowed = honest.reduce((sum, { hours }) => sum + hours, 0) / options.falseAlarmHours;
  // Votes end at 1, which an exponential tail does not know. Under a half, most trees still vote for honest.
  const worst = peaks.reduce((most, peak) => Math.max(most, peak));
  const limit = Math.max(0.5, Math.min(thresholdFor(peaks, allowed), (worst + 1) / 2));
  const auc = areaUnderCurve(judged, 0)!.value;
  return { switches: options.switches, trees, usual, limit, honest: honest.length, labelled, auc };
}
