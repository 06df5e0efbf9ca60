import { GAMES } from '../../games/index.js';
import { defineGseAi } from '../../spg/twin/gse-ai/aim.js';

export default defineGseAi(GAMES);
