import { execFile } from 'node:child_process';
import { packagePath } from '../../aif/platform/paths.js';
import { checkPorts, checkWrites } from '../../bench/chaos/checks.js';
import { describeWithBroker } from '../support/workflows.js';

describeWithBroker('chaos', () => {
  test('every check holds through each kind of fault, in each shape', async () => {
    const args = [packagePath('dist/bench/chaos.js'), '--rounds', '3', '--faults', '7', '--json'];
    const stdout = await new Promise((resolve) =>
      execFile(process.execPath, args, (_error, text) => resolve(text)),
    );
    const { breaches, faults, byKind, writes } = JSON.parse(stdout);
    expect({ breaches, faults }).toEqual({ breaches: [], faults: 21 });
    expect(writes).toBeGreaterThan(0);
    expect(Object.keys(byKind).filter((kind) => byKind[kind] === 0 && kind !== 'full disk')).toEqual([]);
  }, 600_000);
});

test('its checks can fail', async () => {
  const lines = {
    Source: [[1], [2], [3]],
    Adder: [[1], [3]],
    Writer: [[1], [3]],
    Sink: [
      [1, 1],
      [3, 4],
    ],
    Sampler: [[1], [2], [3]],
  };
  const ports = (dropped) => () =>
    checkPorts(
      { loggedEvents: (aim) => lines[aim] },
      Object.keys(lines).map((name) => ({ name, dropped })),
    );
  expect(ports(0)).toThrow('Adder missed 1 messages (2), and counted 0');
  expect(ports(1)()).toMatchObject({ lostOnBlock: 1 });
  const writes = (value) => checkWrites({ loggedEvents: () => [[200], [400]] }, { get: async () => value });
  expect(await writes(Buffer.alloc(700_000, '400;'))).toBe(2);
  for (const value of [undefined, Buffer.alloc(700_000, '200;'), Buffer.alloc(1000, '400;')])
    await expect(writes(value)).rejects.toThrow('"large" was acknowledged for 400');
});
