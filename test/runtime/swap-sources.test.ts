// Live swaps of AIMs that send by themselves, from timers or loops.
import { folderOf, moduleOf } from '../support/chains.js';
import { BUSES, link, output, range, started, writeWorkflow } from '../support/workflows.js';

describe.each(BUSES)('on the %s bus', (bus) => {
  test('a source on the stepped clock fires each of its timers once', async () => {
    const code = `aim.clock.every(10, (index) => aim.send('Out', index));`;
    const file = writeWorkflow({
      Ports: [output('Out')],
      aims: { Source: { Ports: [output('Out')], code } },
      links: [link('Source.Out', '.Out')],
    });
    const { run, outputs, infos, until } = await started(file, { bus, set: { clock: 'stepped' } });
    for (const implementation of [moduleOf(code), folderOf(file, 'Source')]) {
      await run.swap({ aim: 'Source', implementation });
      const seen = outputs.length;
      await until(() => outputs.length > seen + 20);
    }
    await run.stop();
    expect([outputs, infos.map(({ timeMs }) => timeMs)]).toEqual([
      range(outputs.length),
      outputs.map((index) => 10 * (index + 1)),
    ]);
  });
});

describe('a source', () => {
  const sourceOf = (code) =>
    writeWorkflow({
      Ports: [output('Out')],
      aims: { Source: { Ports: [output('Out')], code } },
      links: [link('Source.Out', '.Out')],
    });

  test.each([
    [
      'that sends outside any event',
      'realtime',
      `let n = 0;
      const flow = async () => { for (;;) { aim.send('Out', n++); await aim.writable('Out'); } };
      return { start: () => void flow(), snapshot: () => n, restore(saved) { n = saved; } };`,
    ],
    [
      'with two slow timers that are due together',
      'stepped',
      `for (const own of [0, 1]) aim.clock.every(10, async (index) => { await aim.storage.list(); aim.send('Out', 2 * index + own); });`,
    ],
  ])('%s repeats nothing', async (_, clock, code) => {
    const { run, outputs, until } = await started(sourceOf(code), {
      bus: 'inline',
      set: { clock },
      timeouts: { stopMs: 2000 },
    });
    for (const swaps of range(15)) {
      await run.swap({ aim: 'Source', implementation: 'Source' });
      const seen = outputs.length;
      await until(() => outputs.length > seen + (swaps % 3));
    }
    await run.pause();
    expect(outputs.findIndex((n, at) => n !== at)).toBe(-1);
    await run.stopAim('Source');
  });
});
