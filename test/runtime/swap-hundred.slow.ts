import { folderOf, moduleOf } from '../support/chains.js';
import { stillRunning } from '../support/processes.js';
import { BUSES, input, link, output, range, started, writeWorkflow } from '../support/workflows.js';

test.each(BUSES)(
  '100 swaps under load lose, repeat and reorder nothing on the %s bus',
  async (bus) => {
    // Each version stamps its outputs, counts them in its state, and is fed by two producers.
    const Stamped = '{string from; int32 n; int32 count; int32 version}';
    const stamper = (version) => `let count = 0;
      aim.on('In', (n, { sender }) => aim.send('Out', { from: sender, n, count: count++, version: ${version} }));
      return { snapshot: () => count, restore(saved) { count = saved; } };`;
    const source = {
      Ports: [output('Out')],
      code: `let n = 0; aim.clock.every(10, () => { for (let i = 0; i < 5; i++) aim.send('Out', n++); });`,
    };
    const file = writeWorkflow({
      Ports: [output('Out', Stamped)],
      aims: {
        A: source,
        B: source,
        Stamp: { Ports: [input('In'), output('Out', Stamped)], code: stamper(0) },
      },
      links: [link('A.Out', 'Stamp.In'), link('B.Out', 'Stamp.In'), link('Stamp.Out', '.Out')],
    });
    const versions = [folderOf(file, 'Stamp'), moduleOf(stamper(1))];
    const { run, outputs, infos, until } = await started(file, {
      bus,
      place: { A: 'sources', B: 'sources' },
    });
    const pids = [];
    for (const swap of range(100, 1)) {
      await until(() => outputs.at(-1)?.version === (swap - 1) % 2);
      const { aims } = await run.swap({ aim: 'Stamp', implementation: versions[swap % 2] });
      pids.push(aims[0].pid);
    }
    await until(() => outputs.at(-1).version === 0);
    const { aims } = await run.stop();
    const firstWrong = (numbers, from = 0) => numbers.findIndex((n, at) => n !== from + at);
    for (const name of ['A', 'B'])
      expect(firstWrong(outputs.filter(({ from }) => from === name).map(({ n }) => n))).toBe(-1);
    expect(firstWrong(outputs.map(({ count }) => count))).toBe(-1);
    expect(
      firstWrong(
        infos.map(({ sequence }) => sequence),
        1,
      ),
    ).toBe(-1);
    expect(outputs.filter(({ version }, at) => at > 0 && version !== outputs[at - 1].version)).toHaveLength(
      100,
    );
    expect(aims.map(({ dropped, restarts, swaps }) => [dropped, restarts, swaps])).toEqual([
      [0, 0, 0],
      [0, 0, 0],
      [0, 0, 100],
    ]);
    if (bus === 'nats') expect([new Set(pids).size, stillRunning(pids)]).toEqual([100, []]);
  },
  400_000,
);
