// The graph of the methods in classic/dead-reckoning.ts.
import {
  type ClassicMethod,
  classicTerms,
  type ClassicTuning,
  type Damping,
  type Term,
} from '../classic/dead-reckoning.js';
import { dampedDistanceGraph } from './horizons.js';
import type { SceneGraph } from './scene-graph.js';
import type { Tensor } from './tensor.js';

/** A method's move along each axis: [players, gaps]. */
export function classicMoves(scene: SceneGraph, tuning: ClassicTuning, method: ClassicMethod): Tensor[] {
  return classicTerms(scene.format, tuning).map((terms) => {
    const term = (name: Term): Tensor => scene.valueOf(terms[name]);
    const ticks = scene.gaps.add(term('stale'));
    const damped = (velocity: Term, { gain, halfLifeTicks }: Damping): Tensor =>
      term(velocity).mul(gain).mul(dampedDistanceGraph(ticks, halfLifeTicks));
    switch (method) {
      case 'hold':
        return scene.gaps.zeros();
      case 'linear':
        return term('linear').mul(ticks);
      case 'quadratic':
        return term('acceleration').mul(ticks).div(2).add(term('quadratic')).mul(ticks);
      case 'damped':
        return damped('damped', tuning.damped);
      case 'velocity':
        return term('logged').isNaN().select(term('linear'), term('logged')).mul(ticks);
      case 'dampedVelocity':
        return term('logged')
          .isNaN()
          .select(damped('damped', tuning.damped), damped('logged', tuning.velocity!));
    }
  });
}
