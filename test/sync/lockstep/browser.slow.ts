import { parseFaults } from '../../../spg/sync/lockstep/workflow/faults.js';
import { describeWithBrowser, launchBrowser } from '../../support/browser.js';
import { started } from '../../support/workflows.js';
import { playInBrowser } from './in-browser.js';
import { InMemoryMatch, matchOf } from './in-memory-match.js';
import { expectOneHash, finishInSync } from './support.js';

describeWithBrowser('Chromium', () => {
  let browser;
  beforeAll(async () => (browser = await launchBrowser()));
  afterAll(() => browser.close());

  test.each(['arena', 'pong'])('plays a whole match of %s to the hash that Node does', async (game) => {
    const settings = { game, players: 3, ticks: 1500, network: 'poor', topology: 'mixed' };
    settings.faults = parseFaults('kill:host@400-700,edit:2@900', matchOf(settings));
    expect(await playInBrowser(browser, settings)).toEqual(finishInSync(new InMemoryMatch(settings)));
  });

  test.each(['hostless', 'mixed'])(
    "is a peer (%s): it steers its player, and ends with the others' hash",
    async (topology) => {
      const set = { topology, players: 3, people: 1, ticks: 300, network: 'good' };
      const { run, outputs, until } = await started('lockstep', { bus: 'inline', set });
      await until(() => outputs.length > 0);
      // However long the page takes to load, the match is still to be played.
      await run.pause();
      const page = await browser.newPage({ viewport: { width: 240, height: 200 } });
      const errors = [];
      page.on('pageerror', ({ message }) => errors.push(message));
      await page.addInitScript(() => {
        sessionStorage.setItem('name', 'Ada');
        addEventListener('scene', ({ detail }) => {
          window.scene = detail;
          window.hasSteered ||=
            detail.frame.inputs.columns.map(({ values }) => values[2]).join() === '1,-1,0';
        });
      });
      await page.goto(outputs[0].url);
      await page.waitForFunction(() => window.scene, null, { polling: 20 });
      for (const key of ['KeyD', 'KeyW']) await page.keyboard.down(key);
      await run.resume();

      const { Summary } = (await run.result).outputs;
      expectOneHash(Summary);
      await page.waitForFunction((hash) => document.body.textContent.includes(hash), Summary.stateHash, {
        polling: 20,
      });
      expect(await page.evaluate(() => [window.hasSteered, window.scene.names])).toEqual([
        true,
        ['Bot 1', 'Bot 2', 'Ada'],
      ]);
      expect([Summary.desyncs, errors]).toEqual([[], []]);
      await page.close();
    },
  );
});
