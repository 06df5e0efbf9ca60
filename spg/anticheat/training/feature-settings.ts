// Chooses the classifier's features from what the play is like: whether it has aim, and whether it comes in clips.
import { quantile } from '../../../netcode/quantile.js';
import { clamp } from '../../game/layout.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import type { SamplePoint, Track } from '../../twin/history/track.js';
import { findViewGeometry } from '../aim/view-geometry.js';
import type { AimSettings } from '../classifier/aim-features.js';
import type { FeatureSettings } from '../classifier/window-features.js';
import type { EvidenceFilter } from '../evidence-filter.js';
import { findSwitches } from './cadence.js';

/** Play comes in clips if most rows are in unbroken stretches of at most this many blocks. */
const MAX_CLIP_BLOCKS = 12;
/** A live match keeps too little history for a longer window. */
const MAX_WINDOW_BLOCKS = 6;
const MIN_WINDOW_BLOCKS = 1;
/** A window is long enough for the clips that hold this share of the rows. */
const WHOLE_CLIP_SHARE = 0.95;
const MAX_VIEW_BLOCKS = 4000;
/** Pitch does not go all round, so it is often logged as a plain number. */
const PITCH_NAME = /pitch/i;

/** For each row of a track, the length in ticks of the unbroken stretch that holds it. */
function stretchTicks({ timing }: RowFormat, { ticks, length }: Track): Float64Array {
  const lengths = new Float64Array(length);
  for (let first = 0, row = 1; row <= length; row++) {
    if (row < length && ticks[row]! - ticks[row - 1]! <= timing.maxGap) continue;
    lengths.fill(ticks[row - 1]! - ticks[first]! + 1, first, row);
    first = row;
  }
  return lengths;
}

/** The length of a window that holds a whole clip, or undefined if the play is continuous. */
function findClipTicks({ format, blockTicks }: EvidenceFilter, points: SamplePoint[]): number | undefined {
  const tracks = new Set(points.map(({ track }) => track));
  const stretches = new Map([...tracks].map((track) => [track, stretchTicks(format, track)]));
  const lengths = points.map(({ track, row }) => stretches.get(track)![row]!);
  if (!(quantile(lengths, 0.5)! <= MAX_CLIP_BLOCKS * blockTicks)) return undefined;
  return clamp(
    Math.ceil(quantile(lengths, WHOLE_CLIP_SHARE)!),
    MIN_WINDOW_BLOCKS * blockTicks,
    MAX_WINDOW_BLOCKS * blockTicks,
  );
}

function findAim(filter: EvidenceFilter, points: SamplePoint[]): AimSettings | undefined {
  const { columns, axes } = filter.format;
  const stride = Math.ceil(points.length / MAX_VIEW_BLOCKS);
  const blocks = points
    .filter((_, at) => at % stride === 0)
    .map(({ track, match, row }) => filter.blockOf(filter.rangeFrom(track, match, row, filter.blockTicks)));
  const view = findViewGeometry(filter, blocks);
  if (!view) return axes.length === 2 ? { columns: axes, view: null } : undefined;
  const others = columns.filter(
    ({ at, kind }) => at !== view.yaw && ['angle', 'number', 'analogue'].includes(kind),
  );
  const pitch =
    others.find(({ name }) => PITCH_NAME.test(name)) ?? others.find(({ kind }) => kind === 'angle');
  return {
    columns: [view.yaw, ...(pitch ? [pitch.at] : [])],
    view: view.conventions.length === 1 ? view : null,
  };
}

export function chooseFeatures(filter: EvidenceFilter, points: SamplePoint[]): FeatureSettings {
  return {
    switches: findSwitches(filter.format, points),
    aim: findAim(filter, points),
    clipTicks: findClipTicks(filter, points),
  };
}
