import { GAMES } from '../../games/index.js';
import { defineGseAi } from '../../spg/twin/aims.js';

export default defineGseAi(GAMES);
