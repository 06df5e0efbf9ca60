import { GAMES } from '../../games/index.js';
import { defineEngineAiAim } from '../../spg/twin/engine-ai-aim.js';

export default defineEngineAiAim('rules', GAMES);
