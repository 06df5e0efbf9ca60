import { openRecording } from '../../spg/recordings/open-recording.js';
import { folderWith } from '../support/files.js';
import { driveGame, hopGame } from '../support/made-games.js';

test.each([hopGame(), driveGame(), driveGame({ inputs: false })])(
  '$layout.name is read whole',
  async (game) => {
    const { matches } = await openRecording(game.write(folderWith()));
    expect(matches.reduce((sum, { rows }) => sum + rows, 0)).toBe(game.rows.length);
    expect((await matches[0].load()).players.map(({ player }) => player)).toEqual(['p1', 'p2', 'p3']);
  },
);
