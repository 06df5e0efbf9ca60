import { packagePath } from '../../aif/platform/paths.js';
import { FinalFrames } from '../../spg/game/messages/final-frames.js';
import { Origin } from '../../spg/game/messages/frame.js';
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

test('a GSE that is swapped in without a snapshot gets the buffered input again', async () => {
  const set = { network: 'perfect', ticks: 120 };
  const { states } = await playWhile({ bus: 'inline', set }, ({ swapAt }) =>
    swapAt(20, { aim: 'GSE', implementation: folderOf('GSE'), isFresh: true }),
  );
  const finalFrames = new FinalFrames();
  const frames = [...states.flatMap((state) => finalFrames.add(state)), ...finalFrames.upTo()];
  const lacksInput = ({ inputs }) => inputs.origins.some((origin) => origin !== Origin.real);
  expect(states.some(({ frame }) => lacksInput(frame))).toBe(true);
  expect(frames.filter(lacksInput).map(({ tick }) => tick)).toEqual([]);
});
