import { GAMES } from '../../games/index.js';
import { defineEngineAi } from '../../spg/twin/aims.js';

export default defineEngineAi('re-ai', GAMES);
