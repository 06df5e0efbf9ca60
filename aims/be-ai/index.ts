import { GAMES } from '../../games/index.js';
import { defineBeAi } from '../../spg/twin/be-ai/aim.js';

export default defineBeAi(GAMES);
