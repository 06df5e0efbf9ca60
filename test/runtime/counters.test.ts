import { createCounter, MAX_SERIES } from '../../aif/execution/counters.js';
import { Controller } from '../../aif/index.js';
import { moduleOf, Ports, through } from '../support/chains.js';
import { folderWith } from '../support/files.js';
import { range } from '../support/workflows.js';

test("an AIM's counter is served to Prometheus, and continues through a swap", async () => {
  const code = `const orders = aim.counter('orders_total', 'Orders taken.');
    aim.on('In', (n) => { orders.add(n, { region: 'say "hi"' }); aim.send('Out', n); });`;
  const controller = new Controller({ home: folderWith() });
  try {
    const run = await controller.start(through({ Shop: { Ports, code } }), {
      bus: 'inline',
      metrics: 0,
      reads: ['Out'],
    });
    await run.write('In', 2);
    await run.ports.read('Out');
    await run.swap({ aim: 'Shop', implementation: moduleOf(code) });
    await run.write('In', 3);
    await run.ports.read('Out');
    expect(await (await fetch(run.record.metricsUrl)).text()).toContain(
      [
        '# HELP aif_orders_total Orders taken.',
        '# TYPE aif_orders_total counter',
        String.raw`aif_orders_total{run="test",aim="Shop",region="say \"hi\""} 5`,
      ].join('\n'),
    );
  } finally {
    await controller.destroy();
  }
});

test('a bad name, label or amount is refused with its remedy', () => {
  const counter = (name = 'a_total', help = 'A.') => createCounter(name, help, () => new Map());
  for (const name of ['orders', 'my-orders_total', 'aim_restarts_total'])
    expect(() => counter(name)).toThrow('Write it like "orders_total"');
  expect(() => counter('a_total', '')).toThrow('says what it counts');
  for (const amount of [-1, NaN, Infinity]) expect(() => counter().add(amount)).toThrow('0 or more');
  for (const label of ['aim', 'a b'])
    expect(() => counter().add(1, { [label]: '' })).toThrow('cannot be a label');
  expect(() => counter().add(1, { a: 1 })).toThrow('as text');
});

test('the series are bounded, and those in use stay', () => {
  const table = new Map();
  const counter = createCounter('a_total', 'A.', () => table);
  for (const at of range(2 * MAX_SERIES)) {
    counter.add(1, at % 2 ? { a: 'x', b: 'y' } : { b: 'y', a: 'x' });
    counter.add(1, { a: String(at) });
  }
  expect([table.size, [...table.values()].at(-2).value]).toEqual([MAX_SERIES, 2 * MAX_SERIES]);
});
