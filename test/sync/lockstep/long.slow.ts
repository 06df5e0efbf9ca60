import { describeWithBrowser, launchBrowser } from '../../support/browser.js';
import { aif } from '../../support/processes.js';
import { playInBrowser } from './in-browser.js';
import { InMemoryMatch } from './in-memory-match.js';
import { expectOneHash, finishInSync, TOPOLOGIES } from './support.js';

test.each(TOPOLOGIES)(
  '%s: eight peers end 10,000 frames on the worst preset with one hash, with the host killed halfway',
  async (topology) => {
    const set = {
      topology,
      game: 'pong',
      players: 8,
      ticks: 20_000,
      network: 'poor',
      clock: 'stepped',
      faults: 'kill:host@10000-10600',
    };
    const flags = Object.entries(set).flatMap((pair) => ['--set', pair.join('=')]);
    const { Summary } = JSON.parse(
      (await aif(['run', 'lockstep', '--json', '--bus', 'inline', ...flags])).stdout,
    ).outputs;
    expectOneHash(Summary);
    expect([Summary.frames, Summary.peerHashes.length, Summary.desyncs]).toEqual([10_000, 8, []]);
    expect(Summary.hosts).toHaveLength(topology === 'hostless' ? 0 : 2);
  },
);

describeWithBrowser('Chromium', () => {
  test('ends 10,000 frames of the arena with the hash that Node does', async () => {
    const settings = { game: 'arena', players: 8, ticks: 20_000, network: 'poor' };
    const browser = await launchBrowser();
    const inBrowser = await playInBrowser(browser, settings).finally(() => browser.close());
    expect(inBrowser).toEqual(finishInSync(new InMemoryMatch(settings)));
  });
});
