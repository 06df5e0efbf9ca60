import { openResource } from '../../aif/index.js';
import { InlineTwin } from '../../spg/twin/twin.js';
import { describeWithBrowser } from '../support/browser.js';
import { folderWith } from '../support/files.js';
import { layout } from '../support/match.js';
import { recordBots, train } from '../support/spg.js';
import { range } from '../support/workflows.js';
import { steppedPages } from './stepped-pages.js';

/** A thumb that circles about once a second. */
const stickAt = (tick, period) => [Math.cos, Math.sin].map((wave) => wave((2 * Math.PI * tick) / period));

describeWithBrowser('a player who is cut off in Chromium', () => {
  const startMatch = steppedPages();

  /** The error that the player's own page shows, after three cuts. */
  async function shownError(predict) {
    const { people, run } = await startMatch({ predict });
    const [walker] = people;
    for (const tick of range(210)) {
      walker.stick = stickAt(tick, 57);
      if (tick % 50 === 20 && tick > 50) await walker.page.keyboard.press('KeyC');
      await run(1);
    }
    return Number(/Twin\s+(\d+\.\d)/.exec(await walker.page.innerText('#errors'))[1]);
  }

  test('is shown nearer to the truth by a trained twin than by repeating their last input', async () => {
    const rows = range(8).flatMap((player) =>
      range(1000).map((tick) => [player, tick, ...stickAt(tick, 45 + 4 * player)]),
    );
    const inputs = folderWith({
      'recording.json': {
        tickRate: 60,
        inputs: { a: { kind: 'analogue' }, b: { kind: 'analogue' } },
        state: {},
      },
      'play.csv': ['player,tick,a,b', ...rows].join('\n'),
    });
    const trace = await recordBots({ players: 8, ticks: 1000, network: 'perfect', inputs });
    const { model } = await train(trace, '--no-detector', '--samples', '30000');
    const twin = await InlineTwin.open(await openResource(model), layout);
    const learned = await shownError(twin.predict);
    const repeated = await shownError();
    twin.close();
    expect(repeated).toBeGreaterThan(5);
    expect(learned).toBeLessThan(0.7 * repeated);
  });
});
