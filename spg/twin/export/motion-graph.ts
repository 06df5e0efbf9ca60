// The graph of pe-ai/motion-head.ts, with the calibration and the choice of method that pe-ai/predict-motion.ts and the
// second GSE apply to it. Every result has the shape [players, gaps].
import { sumOfSquares } from '../features/expression.js';
import type { TwinManifest } from '../model-files/manifest.js';
import { MAX_GAIN_EFFECT, MAX_LOG_RADIUS, outputsPerHorizon } from '../pe-ai/motion-head.js';
import { classicMoves } from './classic-graph.js';
import { dampedDistanceGraph, HorizonSpan, indexForGap } from './horizons.js';
import type { SceneGraph } from './scene-graph.js';
import type { Tensor } from './tensor.js';

/** Decodes the motion network's `outputs`. `errorScales` is their unit at each horizon. */
class MotionHeadGraph {
  private readonly horizons: number[];
  private readonly longest: number;
  private readonly axisCount: number;

  constructor(
    private readonly scene: SceneGraph,
    private readonly outputs: Tensor,
    private readonly errorScales: number[],
  ) {
    this.horizons = scene.format.timing.horizons;
    this.longest = this.horizons.at(-1)!;
    this.axisCount = scene.format.axes.length;
  }

  /** The move along each axis of the world. */
  moves(): Tensor[] {
    const { scene, horizons, longest } = this;
    const { graph, gaps } = scene;
    const { velocity, stale } = scene.features.ego;
    const beyond = dampedDistanceGraph(gaps.sub(longest).max(0), longest / 2);
    const span = new HorizonSpan(graph, horizons, gaps.min(longest).add(beyond));
    const ticks = this.output(this.axisCount).mul(this.ticksPerGain()).add(graph.floats(horizons));
    const moves = velocity.map((expression, axis) => {
      const speed = scene.valueOf(expression);
      const atHorizons = speed.mul(ticks).add(this.output(axis).mul(graph.floats(this.errorScales)));
      return span.interpolate(atHorizons).add(speed.mul(scene.valueOf(stale[axis]!)));
    });
    return this.toWorldFrame(moves);
  }

  /** The radius before calibration. */
  radius(): Tensor {
    const { graph, gaps } = this.scene;
    const logRadii = this.output(this.axisCount + 1).min(MAX_LOG_RADIUS);
    const atHorizons = logRadii.apply('Exp').mul(graph.floats(this.errorScales));
    const span = new HorizonSpan(graph, this.horizons, gaps.min(this.longest));
    return span.interpolate(atHorizons).mul(gaps.div(this.longest).max(1));
  }

  /** One of the outputs that each horizon has: [players, horizons]. */
  private output(index: number): Tensor {
    const stride = outputsPerHorizon(this.axisCount);
    const indexes = this.horizons.map((_, horizon) => horizon * stride + index);
    return this.outputs.gather(indexes, 1);
  }

  private ticksPerGain(): Tensor {
    const { scene, horizons, errorScales } = this;
    const factors = horizons.map((gap, at) => (gap / (MAX_GAIN_EFFECT * errorScales[at]!)) ** 2);
    const squaredSpeed = scene.valueOf(sumOfSquares(scene.features.ego.velocity));
    return scene.graph
      .floats(horizons)
      .div(squaredSpeed.mul(scene.graph.floats(factors)).add(1).apply('Sqrt'));
  }

  private toWorldFrame(vector: Tensor[]): Tensor[] {
    const { ego } = this.scene.features;
    if (ego.view.frame.kind === 'world') return vector;
    const [alongAxis, acrossAxis] = ego.view.frame.plane;
    const [along, across] = [vector[alongAxis]!, vector[acrossAxis]!];
    const [cos, sin] = [this.scene.valueOf(ego.cos), this.scene.valueOf(ego.sin)];
    return vector
      .with(alongAxis, along.mul(cos).sub(across.mul(sin)))
      .with(acrossAxis, along.mul(sin).add(across.mul(cos)));
  }
}

/** The position on each axis, in the coordinates of the rows, and the radius. */
export function motionGraph(
  scene: SceneGraph,
  { motion, tuning }: TwinManifest,
  outputs: Tensor,
): { position: Tensor[]; radius: Tensor } {
  const { graph, gaps, lastPosition } = scene;
  const calibration = motion!.gaps;
  const head = new MotionHeadGraph(scene, outputs, motion!.misses);
  const limits = calibration.map(({ ahead }) => ahead);
  const entry = indexForGap(graph, gaps, limits);
  let moves = head.moves();
  for (const method of new Set(calibration.map((each) => each.method))) {
    if (method === 'learned') continue;
    const isUsed = graph.floats(calibration.map((each) => Number(each.method === method))).gather(entry);
    const classic = classicMoves(scene, tuning, method);
    moves = moves.map((move, axis) => isUsed.select(classic[axis]!, move));
  }
  return {
    position: moves.map((move, axis) => move.add(lastPosition[axis]!)),
    radius: head
      .radius()
      .mul(graph.floats(calibration.map(({ radiusFactor }) => radiusFactor)).gather(entry)),
  };
}
