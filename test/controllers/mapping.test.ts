import fc from 'fast-check';
import { compileSchema } from '../../aif/platform/json/schema.js';
import { readPackageJson } from '../../aif/platform/paths.js';
import { ELEMENTS } from '../../spg/game/controllers/sdl/elements.js';
import { parseMapping } from '../../spg/game/controllers/sdl/mapping.js';
import { padOf } from '../../spg/game/controllers/sdl/pad.js';
import { readSdlFile } from '../../spg/game/controllers/sdl/read-file.js';
import { table } from '../support/controller-data.js';
import { SEEDED } from '../support/files.js';
import { fileWith, FULL, guid, line } from './support.js';

test("SDL's parts are the Gamepad's inputs, except for its sensors", () => {
  expect([...ELEMENTS.values()]).toEqual(table.get(3).inputs.filter(({ kind }) => kind !== 'motion'));
});

test('every kind of field is read', () => {
  const button = (index) => ({ kind: 'button', index });
  const axis = (index, more = {}) => ({ kind: 'axis', index, inverted: false, ...more });
  expect(parseMapping(FULL)).toEqual({
    guid: guid(1),
    name: 'Acme Pad',
    platform: 'Mac OS X',
    bindings: [
      { inputID: 7, source: button(0) },
      { inputID: 8, source: button(1) },
      { inputID: 18, source: { kind: 'hat', index: 0, mask: 4 } },
      { inputID: 19, source: axis(6, { half: '-' }) },
      { inputID: 20, source: axis(6, { half: '+' }) },
      { inputID: 17, source: { kind: 'hat', index: 0, mask: 1 } },
      { inputID: 1, source: axis(0) },
      { inputID: 2, source: axis(1, { inverted: true }) },
      { inputID: 3, half: '+', source: button(7) },
      { inputID: 3, half: '-', source: button(8) },
      { inputID: 4, half: '-', source: { kind: 'hat', index: 1, mask: 8 } },
      { inputID: 5, source: axis(2, { half: '+' }) },
      { inputID: 29, source: button(15) },
      { inputID: 26, source: button(17) },
      { inputID: 24, source: button(20) },
    ],
    fields: [
      { name: 'crc', value: '67fa' },
      { name: 'hint', value: '!SOME_HINT:=1' },
      { name: 'sdk>=', value: '29' },
    ],
    text: FULL,
  });
});

test('a pad reaches only the halves that are bound, and excludes only what cannot be pressed together', () => {
  const pad = padOf(10_000, parseMapping(FULL));
  expect(pad.inputs.slice(2, 4)).toMatchObject([
    { name: 'RightX', min: -1, max: 1 },
    { name: 'RightY', min: -1, max: 0 },
  ]);
  expect(pad.exclusive).toEqual([
    [17, 18],
    [19, 20],
  ]);
  expect(padOf(10_000, parseMapping(line(1, 'Mat', 'dpup:b0,dpdown:b1,dpleft:h0.8'))).exclusive).toEqual([]);
});

test.each([
  ['1234,Pad,a:b0', '"1234" is not a GUID'],
  [`${guid(1)},a:b0,b:b1`, 'it has no name'],
  [`${guid(1)},Pad`, 'it binds no button or axis'],
  [line(1, 'Pad', 'a:b0,bb1'), '"bb1" is not a field'],
  [line(1, 'Pad', 'a:c0'), '"a:c0" names no button, axis or hat'],
  [line(1, 'Pad', 'dpup:h0.16'), '"dpup:h0.16" names no button, axis or hat'],
  [line(1, 'Pad', 'a:b0,crc:xyz'), '"crc:xyz" is not a checksum'],
  [line(1, 'Pad', 'a:b0,platform:Linux,platform:iOS'), 'it has two platforms'],
  [line(1, 'Pad\x1b[2J'), 'it holds a control character'],
  [`${guid(1)},${'x'.repeat(4096 - 38)},a:b0`, 'it has over 4096 characters'],
])('bad line %# is named by file, line and cause', async (bad, cause) => {
  await expect(readSdlFile(fileWith(`# Linux\n\n${FULL}\n${bad}\n`))).rejects.toThrow(
    `db.txt: line 4: ${cause}`,
  );
});

test('what is odd but legal is kept, with a warning where it may be a typo', async () => {
  const lines = [
    'xinput,XInput: Controller #1,a:b0,guide:, # no platform: any',
    line(1, 'Acme, Inc. Pad'),
    line(2, '"Other, Inc. Pad"'),
    `"${line(3, '*')}",`,
    line(4, 'Typo', 'a:b0,lefttriger:a2'),
    line(3, '*'),
    line(3, 'Again'),
  ];
  const { mappings, warnings } = await readSdlFile(fileWith(lines.join('\n')));
  expect(mappings.map(({ text }) => text)).toEqual([
    'xinput,XInput: Controller #1,a:b0,guide:,',
    lines[1],
    line(2, 'Other, Inc. Pad'),
    lines[5],
    lines[4],
    lines[6],
  ]);
  expect(warnings.map((warning) => warning.split('db.txt: ')[1])).toEqual([
    'line 2: the name is taken to be "Acme, Inc. Pad", with its comma.',
    'line 3: the name is taken to be "Other, Inc. Pad", with its comma.',
    'line 5: the unknown field "lefttriger" is kept, but gives no input. Did you mean "lefttrigger"?',
    'line 6: it repeats line 4, and the two are one controller.',
    'line 7: line 4 has the same GUID and platform. Each gets an id.',
  ]);
});

test('a file reads the same however it was saved', async () => {
  const clean = `# Pads\n${FULL}\n${line(2, 'Télé')}\n`;
  const expected = await readSdlFile(fileWith(clean));
  for (const content of [
    `\uFEFF${clean.replaceAll('\n', '\r\n')}`,
    clean.replaceAll(',\n', '\r'),
    clean.replaceAll(',', ' , ').replaceAll('\n', ',,\n,,,\n\t'),
    clean.replace(/^\w{32}|a:b0|crc:\w+|platform:[^,]+/gm, (text) => text.toUpperCase()),
    Buffer.from(`\uFEFF${clean}`, 'utf16le'),
    Buffer.from(clean, 'latin1'),
  ])
    expect(await readSdlFile(fileWith(content))).toEqual(expected);
});

test.each(
  [
    ['# Nothing\n', 'holds no mapping'],
    ['#\n'.repeat(50_001), 'has over 50000 lines'],
    ['#'.repeat(8_000_001), 'has over 8000000 characters'],
    ['x\n'.repeat(25), '... and 5 more.'],
  ].map(([content, cause]) => [cause, content]),
)('a file is refused: %s', async (cause, content) => {
  await expect(readSdlFile(fileWith(content))).rejects.toThrow(cause);
});

test('any line is refused with a remedy, or gives a legal pad and a text that reads the same', () => {
  const check = compileSchema(readPackageJson('schemas/controller.schema.json'));
  const binding = fc
    .tuple(
      fc.constantFrom('', '+', '-', ' '),
      fc.constantFrom(...ELEMENTS.keys(), 'hint', 'platform', '__proto__'),
      fc.constantFrom('b0', 'B12', 'a1', '-a1', '+a1~', 'h0.1', 'h0.4', ''),
    )
    .map(([sign, name, value]) => `${sign}${name}:${value}`);
  const fields = fc.array(fc.oneof({ arbitrary: binding, weight: 12 }, fc.string({ maxLength: 5 })));
  let legal = 0;
  fc.assert(
    fc.property(fc.string(), fields, (name, given) => {
      const mapping = parseMapping(line(1, name, given.join()));
      if (typeof mapping === 'string') return void expect(mapping).toMatch(/\. [A-Z].*\.$/);
      legal++;
      expect(parseMapping(mapping.text)).toEqual(mapping);
      expect(check(padOf(10_000, mapping))).toEqual([]);
    }),
    SEEDED,
  );
  expect(legal).toBeGreaterThan(50);
});
