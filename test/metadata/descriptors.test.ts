import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { validateWorkflow } from '../../aif/index.js';
import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import { parseJson } from '../../aif/platform/json/parse.js';
import { packagePath, readPackageJson } from '../../aif/platform/paths.js';
import { DATA, describeWithData, folderWith, SEEDED } from '../support/files.js';
import { descriptor, input, link, output, range, writeWorkflow } from '../support/workflows.js';
import { findingLines } from './support.js';

const relay = { Ports: [input('In'), output('Out')] };

const errorsOf = (workflow) => findingLines(validateWorkflow(writeWorkflow(workflow)).errors);
const validateText = (content) => validateWorkflow(join(folderWith({ 'w.json': content }), 'w.json'));
const linkLines = ({ links }) =>
  links.map(({ from, to }) => `${from.aim}.${from.port} > ${to.aim}.${to.port}`).sort();

test('every built-in workflow and AIM is valid, with no warning', () => {
  const files = [
    ...readdirSync(packagePath('workflows')).map((name) => packagePath('workflows', name)),
    ...readdirSync(packagePath('aims')).map((name) => packagePath('aims', name, 'aim.json')),
  ];
  for (const file of files)
    expect([file, validateWorkflow(file)]).toEqual([file, { errors: [], warnings: [] }]);
});

describe('errors', () => {
  test('are all reported at once, each with its place and a suggestion', () => {
    const errors = errorsOf({
      APIProfile: 'Mian',
      aims: {
        PE: relay,
        Words: { Ports: [output('Out', 'string')] },
        Lonely: relay,
        Sink: relay,
        Other: relay,
      },
      links: [
        link('Other.Out', 'PE.in'),
        link('Words.Out', 'Sink.In'),
        link('PE.Out', 'Othr.In'),
        link('PE.In', '.Result'),
      ],
    });
    expect(errors).toEqual([
      'APIProfile: "Mian" is not allowed. Did you mean "Main"?',
      'Topology[0].Input: PE has no input "in". Did you mean "In"?',
      expect.stringContaining(
        'Topology[1]: the types do not match: Words.Out gives string, but Sink.In takes int32',
      ),
      'Topology[2].Input: there is no sub-AIM "Othr". Did you mean "Other"?',
      expect.stringContaining('Topology[3].Output: PE has no output "In". It has an input of that name'),
      expect.stringContaining('Topology[3].Input: this composite has no output "Result"'),
      expect.stringContaining(`SubAIMs[2]: Lonely's required input "In" is not connected`),
    ]);
  });

  test('in a sub-AIM name that file, and cause no others', () => {
    const file = writeWorkflow({
      aims: {
        A: { Ports: [output('Out', 'flaot32'), { Name: 'X', Direction: 'Sideways', RecordType: 'int8' }] },
        B: relay,
      },
      links: [link('A.Out', 'B.In'), link('A.X', 'B.In')],
    });
    const { errors } = validateWorkflow(file);
    expect(errors.map(({ path }) => path)).toEqual(['Ports[1].Direction', 'Ports[0].RecordType']);
    expect(errors.filter((error) => !error.file.endsWith('A/aim.json'))).toEqual([]);
  });

  test('say where two types differ, which depends on their structure and not on their names', () => {
    const aim = (port, Name, Type) => ({ Types: [{ Name, Type }], Ports: [port('P', Name)] });
    const between = (theirs) =>
      errorsOf({
        aims: { A: aim(output, 'Mine', '{int8 a; {float32[] x} b}'), B: aim(input, 'Theirs', theirs) },
        links: [link('A.P', 'B.P')],
      });
    expect(between('{ int8 a; { float32[] x; } b; }')).toEqual([]);
    expect(between('{int8 a; {float64[] x} b}')).toEqual([
      expect.stringContaining('at .b.x[], float32 against float64'),
    ]);
  });

  test.each([
    [
      'an unknown AIM',
      { SubAIMs: [{ Name: 'Uper' }] },
      /SubAIMs\[0\]: no AIM "Uper".* Did you mean "Upper"\?/,
    ],
    ['a composite in itself', { SubAIMs: [{ Name: 'W' }] }, /cannot contain itself/],
    [
      'a type in itself',
      { Types: [{ Name: 'T', Type: '{T[] next}' }] },
      /Types\[0\].Type: "T" contains itself/,
    ],
    ['a bad JSON Schema', { Types: [{ Name: 'T', Type: { type: 'nope' } }] }, /not a valid JSON Schema/],
    [
      'an unknown library',
      { ImportTypes: ['sgp'], Ports: [input('P', 'SPG-GS')] },
      /no built-in type library "sgp"/,
    ],
    ['two ports of one name', { Ports: [input('P'), input('P')] }, /Ports\[1\].Name: "P" is used twice/],
    ['a bad default', { Parameters: [{ Name: 'n', Type: 'integer', Default: 0, Minimum: 1 }] }, /at least 1/],
    ['a later format', { FormatVersion: 2 }, /Upgrade aif/],
    [
      'types that double at each level',
      {
        Types: [
          { Name: 'T0', Type: 'int8' },
          ...range(30, 1).map((n) => ({ Name: `T${n}`, Type: `{T${n - 1} a; T${n - 1} b}` })),
        ],
      },
      /over 10000 parts/,
    ],
  ])('%s', (_, fields, message) => {
    expect(findingLines(validateText(descriptor('W', fields)).errors)).toEqual([
      expect.stringMatching(message),
    ]);
  });

  test('a keyed port needs a keyed reader', () => {
    const aims = { A: { Ports: [output('Out', 'int32', { IsKeyed: true })] }, B: relay };
    expect(errorsOf({ aims, links: [link('A.Out', 'B.In')] })).toEqual([
      expect.stringContaining('A.Out is keyed, but B.In is not'),
    ]);
  });

  test('a required input behind an unconnected optional port of a composite is found', () => {
    const files = {
      'box.json': descriptor('Box', {
        Ports: [input('In', 'string', { IsOptional: true })],
        SubAIMs: [{ Name: 'Upper' }],
        Topology: [link('.In', 'Upper.Text')],
      }),
    };
    expect(errorsOf({ aims: {}, files, SubAIMs: [{ Name: 'Box' }] })).toEqual([
      expect.stringContaining(`Box/Upper's required input "Text"`),
    ]);
  });

  test('an unknown field is a warning', () => {
    const { errors, warnings } = validateText(descriptor('W', { Port: [] }));
    expect([errors, findingLines(warnings)]).toEqual([
      [],
      [': "Port" is not a known field, and is ignored. Did you mean "Ports"?'],
    ]);
  });

  test('no damage to a descriptor makes the check throw', () => {
    const original = readPackageJson('workflows/hello.json');
    const paths = (value) =>
      typeof value === 'object'
        ? Object.keys(value).flatMap((key) => [[key], ...paths(value[key]).map((rest) => [key, ...rest])])
        : [];
    const folder = folderWith();
    const check = (path, value) => {
      const copy = JSON.parse(JSON.stringify(original));
      path.slice(0, -1).reduce((part, key) => part[key], copy)[path.at(-1)] = value;
      const { errors } = validateWorkflow(join(folderWith({ 'w.json': copy }), 'w.json'));
      for (const { message } of errors) expect(message).not.toMatch(/undefined|\[object|is not a function/);
    };
    expect(validateWorkflow(folder).errors[0].message).toMatch('is a folder');
    fc.assert(
      fc.property(
        fc.constantFrom(...paths(original)),
        fc.option(fc.jsonValue({ maxDepth: 2 }), { nil: undefined }),
        check,
      ),
      SEEDED,
    );
  });
});

describe('JSON as people save it', () => {
  const clean = JSON.stringify(readPackageJson('workflows/hello.json'), null, 2);

  test.each([
    ['a byte-order mark and CRLF', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le')],
    ['comments and a trailing comma', `// mine\n${clean.replace(/\n}$/, ',\n}')}`],
  ])('%s', (_, content) => expect(validateText(content)).toEqual({ errors: [], warnings: [] }));

  test.each([
    ['{\n  "a": 1\n  "b": 2\n}', 'line 3, column 3: not valid JSON: comma expected.'],
    ['', 'line 1, column 1: not valid JSON: value expected.'],
    ['[]', ': must be an object, but is a list.'],
    ['['.repeat(100_000), 'line 1, column 101: nested deeper than 100 levels.'],
  ])('reports the place of syntax error %#', (content, message) =>
    expect(findingLines(validateText(content).errors)).toEqual([message]),
  );

  test('parses as JSON.parse does', () => {
    const agrees = (json) => expect(parseJson(Buffer.from(json)).value).toEqual(JSON.parse(json));
    fc.assert(fc.property(fc.json(), agrees), SEEDED);
  });
});

describe('the flat graph', () => {
  test('goes through composites of any depth, and the outermost queue policy wins', () => {
    const level = (n) =>
      descriptor(`L${n}`, {
        Ports: [input('Text', 'string', { Depth: 100 + n }), output('Upper', 'string')],
        SubAIMs: [{ Name: 'In', Identifier: { Specification: { AIM: n === 0 ? 'Upper' : `L${n - 1}` } } }],
        Topology: [link('.Text', 'In.Text'), link('In.Upper', '.Upper')],
      });
    const folder = folderWith(Object.fromEntries(range(60).map((n) => [`file${n}.json`, level(n)])));
    const { graph } = loadWorkflow(join(folder, 'file59.json'));
    const name = Array(60).fill('In').join('/');
    expect(linkLines(graph)).toEqual([`(input).Text > ${name}.Text`, `${name}.Upper > (output).Upper`]);
    expect(graph.aims[0].inputs[0].depth).toBe(159);
  });

  const replicated = () =>
    writeWorkflow({
      Parameters: [
        { Name: 'count', Type: 'integer', Default: 2, Maximum: 5000 },
        { Name: 'who', Type: 'string' },
      ],
      aims: {
        Source: { Ports: [output('Out')] },
        Peer: {
          ...relay,
          Parameters: [
            { Name: 'label', Type: 'string' },
            { Name: 'rate', Type: 'number', Default: 0.5 },
          ],
          sub: { Replicas: '${count}', Parameters: { label: '${who} of ${count}' } },
        },
        Sink: { Ports: [input('In', 'int32', { Depth: 12 })], sub: { Worker: 'shared' } },
      },
      links: [link('Source.Out', 'Peer.In'), link('Peer.Out', 'Sink.In')],
    });

  test('has replicas, parameters and placement resolved, and shares a queue among its producers', () => {
    const { graph } = loadWorkflow(replicated(), {
      set: { count: '3', who: 'me' },
      place: { 'Peer[2]': 'shared' },
    });
    expect(graph.aims.map(({ name, worker }) => `${name} in ${worker}`)).toEqual([
      'Source in Source',
      'Peer[0] in Peer[0]',
      'Peer[1] in Peer[1]',
      'Peer[2] in shared',
      'Sink in shared',
    ]);
    expect(graph.aims[2]).toMatchObject({
      replica: { index: 1, count: 3 },
      params: { label: 'me of 3', rate: 0.5 },
    });
    expect(graph.links.map(({ window }) => window)).toEqual([64, 64, 64, 4, 4, 4]);
  });

  test.each([
    [{ set: { who: 'me', cuont: '1' } }, '--set cuont: there is no such parameter'],
    [{ set: { who: 'me', count: '1.5' } }, '--set count: must be a whole number, but is "1.5"'],
    [{ set: { who: 'me', count: '' } }, 'must be a whole number'],
    [{ set: { who: 'me', count: '2000' } }, 'SubAIMs[1].Replicas: must be at most 1024'],
    [{ set: { who: 'me', clock: 'steped' } }, 'Did you mean "stepped"?'],
    [{ set: { who: 'me' }, place: { Pear: 'w' } }, '--place Pear: there is no such AIM'],
    [{}, '"who" has no default. Give it with --set who=VALUE'],
  ])('refuses %j', (options, message) => expect(() => loadWorkflow(replicated(), options)).toThrow(message));

  test.each([
    [{}, 1],
    [{ InFlight: 8 }, 0],
    [{ InFlight: 9, Depth: 8 }, 1],
    [{ Overflow: 'DropOldest' }, 0],
  ])('a cycle with %j has %i warnings of deadlock', (policy, count) => {
    const { errors, warnings } = validateWorkflow(
      writeWorkflow({
        aims: { A: relay, B: relay },
        links: [link('A.Out', 'B.In', policy), link('B.Out', 'A.In')],
      }),
    );
    expect([errors, findingLines(warnings)]).toEqual([
      [],
      Array(count).fill(expect.stringContaining('the cycle A -> B -> A could deadlock')),
    ]);
  });

  test('a leaf with no code is valid, and cannot run', () => {
    const file = writeWorkflow({ aims: { A: { Implementations: [] } } });
    expect(validateWorkflow(file).errors).toEqual([]);
    expect(() => loadWorkflow(file)).toThrow('Implementations: A has no code');
  });
});

describeWithData('published descriptors', () => {
  test('an AIM with a repeated key is valid, with a warning', () => {
    const { errors, warnings } = validateWorkflow(join(DATA, 'mpai-v1/mpai_aim_VolumePeaksAnalysis.json'));
    expect([errors, findingLines(warnings)]).toEqual([
      [],
      [expect.stringContaining('Topology: this key is repeated')],
    ]);
  });
});
