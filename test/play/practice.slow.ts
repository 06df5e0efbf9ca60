import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { GAMES } from '../../games/index.js';
import { PracticeModel } from '../../spg/cli/practice-model.js';
import { folderWith } from '../support/files.js';
import { startAif } from '../support/processes.js';
import { runMatch } from '../support/spg.js';

test('the practice model plays, and is all that its training leaves', async () => {
  const home = folderWith();
  const model = await PracticeModel.of('pong', GAMES, home);
  await model.train(new AbortController().signal, { players: 4, ticks: 400, samples: 1000 });
  expect([model.isTrained, readdirSync(join(home, 'play'))]).toEqual([true, ['pong']]);
  expect((await runMatch({ game: 'pong', model: model.folder, ticks: 20 })).status).toBe('completed');
});

test('Ctrl-C during its training keeps nothing of it', async () => {
  const AIF_HOME = folderWith();
  const { child, printed, ended } = startAif(['play', '--bus', 'inline'], { env: { AIF_HOME } });
  await printed(/being trained/);
  child.kill('SIGINT');
  expect([(await ended).status, readdirSync(join(AIF_HOME, 'play'))]).toEqual([0, []]);
});
