import { Origin } from '../../spg/game/messages/frame.js';
import { describeWithBrowser } from '../support/browser.js';
import { steppedPages } from './stepped-pages.js';
import { distanceBetween, operationsOf, positionIn, stepsOf } from './stepped-server.js';

describeWithBrowser('two players in Chromium', () => {
  const startMatch = steppedPages();

  test("one who is cut off for 300 ms keeps moving on the other's screen, and then the two converge", async () => {
    const { server, people, run } = await startMatch();
    const [walker] = people;
    walker.stick = [0, 1];
    await run(30);
    await walker.page.keyboard.press('KeyC');
    walker.stick = [-1, 0];
    const gap = await run(17);
    expect(server.frames.at(-1).inputs.origins[0]).toBe(Origin.twinInput);
    expect(stepsOf(gap.map(([, watcher]) => watcher[0]))).toEqual(Array(16).fill(expect.closeTo(4, 0)));
    // Meanwhile the walker has turned on their own screen.
    expect(distanceBetween(gap.at(-1)[0][0], gap.at(-1)[1][0])).toBeGreaterThan(20);

    walker.stick = [0, 0];
    const after = [gap.at(-1), ...(await run(60))];
    for (const screen of [0, 1]) {
      const path = after.map((screens) => screens[screen][0]);
      expect(Math.max(...stepsOf(path))).toBeLessThan(8);
      expect(distanceBetween(path.at(-1), positionIn(server.frames.at(-1), 0))).toBeLessThan(0.1);
    }
    expect(await walker.page.innerText('#errors')).toMatch(/Twin\s+\d+\.\d \(\d+\.\d\), 1\d ticks/);
  });

  test.each([
    [true, 1],
    [false, 0],
  ])(
    'at 150 ms of latency, with lag compensation %s, a shot that is aimed right makes %i hit',
    async (isOn, hits) => {
      const { server, people, run } = await startMatch({ x: [4000, 4120], y: [4000, 3800] });
      const [shooter, target] = people;
      await shooter.page.fill('#latencyMs', '150');
      await shooter.page.setChecked('#lagCompensation', isOn);
      await run(100);
      target.stick = [0, 1];
      // The shooter faces right, and a shot takes ten ticks to cross, in which the target moves 40.
      while (shooter.seen[1][1] < 3960) await run(1);
      shooter.fires = true;
      await run(1);
      shooter.fires = false;
      await run(40);
      expect([operationsOf(server.frames, 'fire').length, operationsOf(server.frames, 'hit').length]).toEqual(
        [1, hits],
      );
      expect([target.rumbles, server.offences]).toEqual([Array(hits).fill(0.5), []]);
    },
  );
});
