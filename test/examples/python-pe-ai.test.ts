import { packagePath } from '../../aif/paths.js';
import { playWhile } from '../support/disturb.js';
import { describeWithPython } from '../support/programs.js';
import { playMatch } from '../support/spg.js';

const FOLDER = packagePath('examples/python-pe-ai');

describeWithPython('the PE-AI in Python', () => {
  test('inside spg-online, it answers every tick and learns to beat dead reckoning', async () => {
    const set = { network: 'poor', correction: 'state' };
    const { summary } = await playMatch(set, { swap: { 'PE-AI': FOLDER } });
    const classic = (await playMatch(set)).summary;
    expect(summary).toMatchObject({ ticks: 300, twin: { missedTicks: 0 }, inputs: { repeated: 0 } });
    expect(summary.meanError.twin).toBeLessThan(summary.meanError.deadReckoning);
    expect(summary.twin.oneTickError.state.x).toBeLessThan(classic.twin.oneTickError.state.x);
  });

  test('it and the built-in PE-AI take over from each other in mid-match', async () => {
    const { summary, restarted } = await playWhile({ bus: 'inline' }, async ({ swapAt }) => {
      for (const [at, implementation] of [FOLDER, FOLDER, packagePath('aims/pe-ai')].entries())
        await swapAt(20 * (at + 1), { aim: 'PE-AI', implementation });
    });
    expect([summary.twin.missedTicks, restarted]).toEqual([0, []]);
  });
});
