// PE-AI predicts what the Physics Engine would do. Its motion network predicts the player's trajectory, with a radius
// of uncertainty. Its column network predicts the other physics columns, such as a heading or a logged velocity.
import { sum } from '../../statistics.js';
import { auditingRunner } from '../audit/audit-models.js';
import {
  type AiNetworks,
  type NetworkSize,
  type PlanInput,
  type PlannedNetwork,
  planShape,
} from '../layers/ai-networks.js';
import { columnRunner, planColumnNetwork } from '../layers/column-network.js';
import { combineRunners } from '../predictor.js';
import { outputsPerHorizon } from './motion-head.js';
import { motionRunner } from './predict-motion.js';

const NARROW: NetworkSize = { hidden: [128, 128, 128], vectorSize: 24 };
const WIDE: NetworkSize = { hidden: [192, 192, 192], vectorSize: 24 };
/** The wide network is better only when it has this many rows to learn from. */
const MIN_ROWS_FOR_WIDE = 400_000;

function planMotionNetwork({ format, features, trainingRows }: PlanInput): PlannedNetwork {
  const { axes, timing } = format;
  const outputs = axes.length > 0 ? outputsPerHorizon(axes.length) * timing.horizons.length : 0;
  const shape = planShape(features, trainingRows >= MIN_ROWS_FOR_WIDE ? WIDE : NARROW, outputs);
  // Only this network has embeddings for feature crosses too, which far outnumber those of single tokens.
  const vectors = sum(features.tables.map(({ rows }) => rows));
  return { name: 'motion', shape: { ...shape, vectors } };
}

export const PE_AI_NETWORKS: AiNetworks = {
  names: ['motion', 'pe-ai'],
  plan: (game) => [planMotionNetwork(game), planColumnNetwork('pe-ai', game)],
  createPredictor: (model) =>
    combineRunners(
      auditingRunner(model, 'motion', motionRunner),
      auditingRunner(model, 'pe-ai', (each) => columnRunner('pe-ai', each)),
    ),
};
