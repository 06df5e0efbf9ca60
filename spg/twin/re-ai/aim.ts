import type { Games } from '../../game/loader/open-game.js';
import { defineEngineAi, type EngineAiDefinition } from '../ai-aim.js';

/**
 * RE-AI reads GM* and sends the rules columns as GMp.
 * For what it leaves out, the second GSE assumes no change.
 */
export function defineReAi(games: Games): EngineAiDefinition {
  return defineEngineAi('re-ai', games);
}
