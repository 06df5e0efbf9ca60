import type { Games } from '../../game/loader/open-game.js';
import { defineEngineAi, type EngineAiDefinition } from '../ai-aim.js';

/**
 * PE-AI reads GM* and sends the positions, their radii and the other physics columns as GMp.
 * For what it leaves out, the second GSE assumes dead reckoning for positions, and no change for the rest.
 */
export function definePeAi(games: Games): EngineAiDefinition {
  return defineEngineAi('pe-ai', games);
}
