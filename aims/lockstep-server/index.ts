import { GAMES } from '../../games/index.js';
import { defineNodeAim } from '../../spg/sync/lockstep/workflow/node-aim.js';

export default defineNodeAim(GAMES, 'server');
