import type { GameDefinition } from '../spg/game/index.js';
import { arena } from './arena/index.js';
import pong from './pong/index.js';

/** The games that the `game` parameter can name. Its `Enum` lists them again, in each descriptor. */
export const GAMES: Record<string, GameDefinition> = { arena, pong };
