import type { GameDefinition } from '../spg/game/index.js';
import { arena } from './arena/index.js';

/** The games that the `game` parameter can name. */
export const GAMES: Record<string, GameDefinition> = { arena };
