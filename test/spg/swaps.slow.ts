import { packagePath } from '../../aif/platform/paths.js';
import { EVERY_AIM, MATCH, playWhile } from '../support/disturb.js';
import { playMatch } from '../support/spg.js';

const folderOf = (aim) =>
  packagePath('aims', aim.replace('Twin/', '').replace('GSEp', 'GSE-p').toLowerCase());

test('swapping each AIM for itself, twice, changes nothing in the summary', async () => {
  const set = { ...MATCH, correction: 'state' };
  const { summary, aims } = await playWhile({ bus: 'inline', set }, async ({ swapAt }) => {
    for (const [at, aim] of [...EVERY_AIM, ...EVERY_AIM].entries())
      await swapAt(8 * at, { aim, implementation: folderOf(aim) });
  });
  expect(summary).toEqual((await playMatch(set)).summary);
  expect(aims.map(({ restarts, dropped }) => restarts + dropped)).toEqual(EVERY_AIM.map(() => 0));
});
