// BE-AI predicts what the Behaviour Engine would do: the actor's next action, such as an animation or a cooldown.
// It has one column network, for the columns that a game declares with the engine "behaviour".
import { auditingRunner } from '../audit/audit-models.js';
import type { AiNetworks } from '../layers/ai-networks.js';
import { columnRunner, planColumnNetwork } from '../layers/column-network.js';
import { combineRunners } from '../predictor.js';

export const BE_AI_NETWORKS: AiNetworks = {
  names: ['be-ai'],
  plan: (game) => [planColumnNetwork('be-ai', game)],
  createPredictor: (model) =>
    combineRunners(auditingRunner(model, 'be-ai', (each) => columnRunner('be-ai', each))),
};
