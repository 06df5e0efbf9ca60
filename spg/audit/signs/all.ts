import type { Learned } from '../../forecast/forecaster.js';
import type { Footing } from '../footing.js';
import { Bounds, type BoundTables } from './bounds.js';
import { Habits } from './habits.js';
import { Signs } from './sign.js';
import { Surprises } from './surprises.js';

/** Every sign of the twin's layer. */
export function allSigns(footing: Footing, networks: Learned, tables: BoundTables): Signs {
  return new Signs([
    new Surprises(footing, networks, tables.context),
    new Bounds(footing, tables),
    new Habits(footing),
  ]);
}
