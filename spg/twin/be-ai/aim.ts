import type { Games } from '../../game/loader/open-game.js';
import { defineEngineAi, type EngineAiDefinition } from '../ai-aim.js';

/**
 * BE-AI reads GM* and sends the behaviour columns as GMp.
 * For what it leaves out, the second GSE assumes no change.
 */
export function defineBeAi(games: Games): EngineAiDefinition {
  return defineEngineAi('be-ai', games);
}
