import type { View } from '../features/view.js';
import type { Outline, RowFormat } from '../row-format.js';
import type { Spot } from '../track.js';
import { candidateFrames, findMirror, findPlaces } from './survey.js';

/** What the networks may use, where the game allows it. docs/results.md shows what each is worth. */
export const INGREDIENTS = [
  'history',
  'others',
  'own-frame',
  'mirror',
  'place',
  'carried',
  'habits',
] as const;
export type Ingredient = (typeof INGREDIENTS)[number];
export type Recipe = readonly Ingredient[];

export const DEFAULT_RECIPE: Recipe = ['history', 'others', 'own-frame', 'mirror', 'place'];
/** The lags that are left without `history`. */
const SHORT_LAG_COUNT = 4;

export function tracesOf(recipe: Recipe): Outline['traces'] {
  return [
    ...(recipe.includes('carried') ? [{ seconds: 1, isSigned: true }] : []),
    ...(recipe.includes('habits') ? [{ seconds: 30, isSigned: false }] : []),
  ];
}

/** The views that are worth a try. */
export function candidateViews(format: RowFormat, spots: Spot[], recipe: Recipe): View[] {
  const places = recipe.includes('place') ? findPlaces(format, spots) : [];
  const others = recipe.includes('others') && spots.some(({ match }) => match.length > 1) ? 1 : 0;
  const lagCount = recipe.includes('history') ? format.timing.lags.length : SHORT_LAG_COUNT;
  return candidateFrames(format, spots)
    .slice(0, recipe.includes('own-frame') ? undefined : 1)
    .map((frame) => {
      const mirror = recipe.includes('mirror') ? findMirror(format, frame, spots) : null;
      return { frame, mirror, places, lagCount, others };
    });
}
