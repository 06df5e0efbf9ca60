import { GAMES } from '../../games/index.js';
import { defineEngineAim } from '../../spg/server/engine-aim.js';

export default defineEngineAim('behaviour', GAMES);
