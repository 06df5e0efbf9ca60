import { GAMES } from '../../games/index.js';
import { defineSecondGse } from '../../spg/twin/second-gse/second-gse-aim.js';

export default defineSecondGse(GAMES);
