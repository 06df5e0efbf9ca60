import { GAMES } from '../../games/index.js';
import { defineReAi } from '../../spg/twin/re-ai/aim.js';

export default defineReAi(GAMES);
