// RE-AI predicts what the Rules Engine would do, such as to a player's health, score or time to respawn.
// It has one column network, for the columns that a game declares with the engine "rules".
import { auditingRunner } from '../audit/audit-models.js';
import type { AiNetworks } from '../layers/ai-networks.js';
import { columnRunner, planColumnNetwork } from '../layers/column-network.js';
import { combineRunners } from '../predictor.js';

export const RE_AI_NETWORKS: AiNetworks = {
  names: ['re-ai'],
  plan: (game) => [planColumnNetwork('re-ai', game)],
  createPredictor: (model) =>
    combineRunners(auditingRunner(model, 're-ai', (each) => columnRunner('re-ai', each))),
};
