import { compileCodec } from '../../aif/communication/codec/codec.js';
import { DecodedMessages, InputDecoder } from '../../aif/execution/runner/input-decoder.js';
import { writeAll } from '../support/chains.js';
import {
  BUSES,
  completed,
  input,
  link,
  output,
  range,
  started,
  writeWorkflow,
} from '../support/workflows.js';

const TYPE = '{int32 n; int32[] values; string[] names}';
const CHANGES = `message.n = -1; message.values[0] = -1; message.names.push('changed');`;
const describeMessage = `[message.n, ...message.values, ...message.names].join()`;

/** A source that reuses its object, and readers that each say what they got before they run their `code`. */
function fanOut(readers) {
  const Source = {
    Ports: [input('In'), output('Out', TYPE)],
    code: `const message = { n: 0, values: new Int32Array(1), names: ['a'] };
      aim.on('In', (n) => { message.n = message.values[0] = n; aim.send('Out', message); message.values[0] = -2; });`,
  };
  const reader = ({ shares, code = '' }) => ({
    Ports: [input('In', TYPE), output('Out', 'string')],
    code: `${shares ? 'aim.shareInputs();' : ''}
      aim.on('In', (message) => { const text = ${describeMessage}; ${code} aim.send('Out', aim.name + ' ' + text); });`,
  });
  const names = Object.keys(readers);
  return writeWorkflow({
    Ports: [input('In'), output('Out', 'string')],
    aims: { Source, ...Object.fromEntries(names.map((name) => [name, reader(readers[name])])) },
    links: [
      link('.In', 'Source.In'),
      ...names.flatMap((name) => [link('Source.Out', `${name}.In`), link(`${name}.Out`, '.Out')]),
    ],
  });
}

const PLACEMENTS = [
  ['inline', 'beside their producer', { '*': 'all' }],
  ...BUSES.map((bus) => [bus, 'apart from their producer', { '*': 'all', Source: 'source' }]),
];

test.each(PLACEMENTS)('on the %s bus, readers %s do not see what another changes', async (bus, _, place) => {
  const readers = {
    Changer: { code: CHANGES },
    Breaker: { shares: true, code: CHANGES },
    Sharer: { shares: true },
    Plain: {},
  };
  const { run, outputs, logs } = await started(fanOut(readers), { bus, place });
  await writeAll(run, range(20));
  await completed(run);
  for (const name of Object.keys(readers))
    expect(outputs.filter((text) => text.startsWith(name))).toEqual(
      range(20).map((n) => `${name} ${n},${n},a`),
    );
  const warnings = logs.filter(({ msg }) => /a message was changed/.test(msg));
  expect(warnings.map(({ aim }) => aim)).toEqual(['Breaker']);
});

test.each(PLACEMENTS)('on the %s bus, readers %s that share get one object', async (bus, _, place) => {
  const code = `const seen = (globalThis.seen ??= new WeakSet());
    if (seen.has(message)) aim.send('Out', 'shared ' + message.n);
    seen.add(message);`;
  const file = fanOut({ A: { shares: true, code }, B: { shares: true, code } });
  const { run, outputs, until } = await started(file, { bus, place });
  for (const n of range(10)) {
    await run.write('In', n);
    await until(() => outputs.includes(`A ${n},${n},a`) && outputs.includes(`B ${n},${n},a`));
  }
  await completed(run);
  // The first four are checked, and so are copies.
  expect(outputs.filter((text) => text.startsWith('shared'))).toEqual(range(6, 4).map((n) => `shared ${n}`));
});

test('a change to a message that was kept is noticed later', () => {
  const type = { kind: 'array', element: { kind: 'int32' } };
  const payload = compileCodec(type).encode([1]);
  const decoder = new InputDecoder(type);
  let changes = 0;
  decoder.share(new DecodedMessages(), () => changes++);
  const kept = range(10).map(() => decoder.decode(payload, true));
  kept[3][0] = 2;
  range(200).forEach(() => decoder.decode(payload, true));
  decoder.decode(payload, true)[0] = 3;
  expect([changes, compileCodec(type).decode(payload)[0]]).toEqual([1, 1]);
});
