import { GAMES } from '../../games/index.js';
import { defineEngineAi } from '../../spg/twin/ai-aim.js';

export default defineEngineAi('re-ai', GAMES);
