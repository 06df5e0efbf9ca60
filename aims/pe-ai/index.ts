import { GAMES } from '../../games/index.js';
import { definePeAi } from '../../spg/twin/pe-ai/aim.js';

export default definePeAi(GAMES);
