import { appendFileSync, chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { decode, encode } from '@msgpack/msgpack';
import { installAim, validateWorkflow } from '../../aif/index.js';
import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import { hasParameter, replaceNode } from '../../aif/metadata/overrides/replace-node.js';
import { selectAims } from '../../aif/metadata/select-aims.js';
import { folderWith } from '../support/files.js';
import { useFreshStore } from '../support/store.js';
import {
  aimModule,
  answersOf,
  descriptor,
  input,
  link,
  output,
  writeWorkflow,
} from '../support/workflows.js';

const PORTS = [input('In', '{int32 n}'), output('Out', 'string')];
const LABEL = { Name: 'label', Type: 'string' };
const MODEL = { Name: 'model', Type: 'resource', IsOptional: true };
const labellingCode = (word) =>
  `aim.on('In', ({ n }) => aim.send('Out', '${word} ' + aim.params.label + n));`;

/** A workflow of one AIM, called Step. */
const workflow = (step = {}) =>
  writeWorkflow({
    Ports: PORTS,
    aims: {
      Step: {
        Ports: [input('In', '{int32 n}', { Depth: 5, Overflow: 'DropNewest' }), PORTS[1]],
        Parameters: [LABEL, MODEL, { Name: 'size', Type: 'integer', Default: 1 }],
        ResourcePolicies: [{ Name: 'Memory', Maximum: '64_MB' }],
        RestartLimit: 3,
        code: labellingCode('own'),
        sub: { Parameters: { label: 'L', size: 7 }, Period: 50 },
        ...step,
      },
    },
    links: [link('.In', 'Step.In'), link('Step.Out', '.Out')],
  });

const otherFiles = (fields = {}, folder = '.') => ({
  [`${folder}/aim.json`]: descriptor('Other', {
    Ports: PORTS,
    Parameters: [LABEL],
    Implementations: [{ BinaryName: 'index.mjs' }],
    ...fields,
  }),
  [`${folder}/index.mjs`]: aimModule(labellingCode('other')),
});
const otherFolder = (fields) => folderWith(otherFiles(fields));
const nodeOf = (file, options) => loadWorkflow(file, options).graph.aims[0];

describe('a pattern', () => {
  const names = ['GSE', 'Twin/GSE', 'Twin/PE-AI', 'Peer[0]/In', 'Peer[1]/In', 'A/X', 'B/X'];
  const nodes = names.map((name) => ({ name }));

  test.each([
    ['Twin/GSE', ['Twin/GSE']],
    ['GSE', ['GSE']],
    ['PE-AI', ['Twin/PE-AI']],
    ['Twin', ['Twin/GSE', 'Twin/PE-AI']],
    ['Peer', ['Peer[0]/In', 'Peer[1]/In']],
    ['Peer[1]', ['Peer[1]/In']],
    ['In', ['Peer[0]/In', 'Peer[1]/In']],
    ['*', names],
  ])('%s selects %j', (pattern, chosen) =>
    expect(selectAims(pattern, nodes).map(({ name }) => name)).toEqual(chosen),
  );

  test.each([
    ['X', '"X" could be A/X or B/X'],
    ['pe-ai', 'Did you mean "PE-AI"?'],
    ['Twin/PEAI', 'Did you mean "Twin/PE-AI"?'],
    ['Peer[2]', 'Choose from: Peer[0], Peer[1].'],
    ['', 'no such AIM'],
  ])('%j is refused', (pattern, message) => expect(() => selectAims(pattern, nodes)).toThrow(message));
});

describe('--swap', () => {
  const composite = () =>
    folderWith({
      ...otherFiles({}, 'other'),
      'box.json': descriptor('Box', {
        Ports: PORTS,
        Parameters: [LABEL],
        SubAIMs: [{ Name: 'Other', Parameters: { label: 'boxed ${label}' } }],
        Topology: [link('.In', 'Other.In'), link('Other.Out', '.Out')],
      }),
    });
  const bareModule = () => join(folderWith({ 'bare.mjs': aimModule(labellingCode('bare')) }), 'bare.mjs');

  test.each([
    ['a folder', otherFolder, 'other L1'],
    ['a descriptor', () => join(otherFolder(), 'aim.json'), 'other L1'],
    ['a composite', () => join(composite(), 'box.json'), 'other boxed L1'],
    ['a bare module', bareModule, 'bare L1'],
  ])('runs %s', async (_, implementation, answer) => {
    const swap = { Step: implementation() };
    expect(await answersOf(workflow(), { swap }, 'In', [{ n: 1 }])).toEqual([answer]);
  });

  test('takes a built-in AIM by name, and a bare program', () => {
    expect(nodeOf('hello', { swap: { Upper: 'Upper' } })).toEqual(nodeOf('hello'));
    const folder = folderWith({ 'aim.py': '', program: '' });
    const swapped = (file) => nodeOf('hello', { swap: { Upper: join(folder, file) } });
    expect(swapped('aim.py').program).toEqual({ file: join(folder, 'aim.py'), args: [], protocol: 'stdio' });
    expect(() => swapped('program')).toThrow('chmod +x');
    chmodSync(join(folder, 'program'), 0o755);
    expect(swapped('program').module).toBeUndefined();
  });

  test("keeps the slot's queue, supervision and values, except for what the replacement declares", () => {
    const folder = otherFolder({ Ports: [input('In', '{int32 n}', { Depth: 9 }), PORTS[1]], Period: 20 });
    expect(nodeOf(workflow(), { swap: { Step: folder } })).toMatchObject({
      implementation: folder,
      inputs: [{ depth: 9, overflow: 'DropNewest' }],
      restartLimit: 3,
      memoryBytes: 64e6,
      periodMs: 20,
    });
    expect(nodeOf(workflow(), { swap: { Step: folder } }).params).toEqual({ label: 'L' });
  });

  test('names every port that does not fit', () => {
    const Ports = [input('In', '{float32 n}'), output('out', 'string'), input('More')];
    expect(validateWorkflow(workflow(), { swap: { Step: otherFolder({ Ports }) } }).errors).toMatchObject([
      {
        path: '--swap Step',
        message: expect.stringContaining(
          'its input "In" is {float32 n}, where {int32 n} is needed (at .n, float32 against int32); ' +
            'it has no output "Out" of type string (it has "out"); ' +
            'it needs an input "More", which nothing feeds.',
        ),
      },
    ]);
  });

  test.each([
    ['no ports', () => otherFolder({ Ports: [] }), 'it has no input "In"'],
    ['keys', () => otherFolder({ Ports: [PORTS[0], { ...PORTS[1], IsKeyed: true }] }), 'must not be keyed'],
    [
      'an error in its descriptor',
      () => otherFolder({ RestartLimit: -1 }),
      'aim.json: RestartLimit: must be >= 0',
    ],
    ['no code', () => otherFolder({ Implementations: [] }), 'Step has no code'],
    ['no aim.json', () => folderWith(), 'has no aim.json'],
    ['no file', () => './nowhere.js', 'nowhere.js: no such file'],
    ['a mistyped name', () => 'Uper', 'Did you mean "Upper"?'],
    [
      'a stricter parameter',
      () => otherFolder({ Parameters: [{ Name: 'size', Type: 'integer', Maximum: 2 }] }),
      'its parameter "size": must be at most 2',
    ],
  ])('refuses one with %s', (_, implementation, message) =>
    expect(() => loadWorkflow(workflow(), { swap: { Step: implementation() } })).toThrow(message),
  );

  test('needs a value for a required parameter, which --set AIM.NAME gives', () => {
    const swap = { Step: otherFolder({ Parameters: [{ Name: 'gain', Type: 'number' }] }) };
    expect(() => nodeOf(workflow(), { swap })).toThrow('--set Step.gain=VALUE');
    expect(nodeOf(workflow(), { swap, set: { 'Step.gain': '0.5' } }).params).toEqual({ gain: 0.5 });
    expect(() => nodeOf(workflow(), { swap, set: { 'Step.gian': '1' } })).toThrow('Did you mean "gain"?');
  });

  test.each([
    ['descriptor', { Name: 'Step', Identifier: { Specification: { AIM: 'Lost' } } }, 'no AIM "Lost"'],
    ['Path', { Name: 'Step', Path: 'lost.json' }, 'lost.json: no such file'],
  ])('runs an AIM whose %s leads nowhere', async (_, sub, message) => {
    const file = workflow({ sub: { ...sub, Parameters: { label: 'L' } } });
    expect(() => loadWorkflow(file)).toThrow(message);
    expect(await answersOf(file, { swap: { Step: bareModule() } }, 'In', [{ n: 2 }])).toEqual(['bare L2']);
  });

  test('changes one replica, or an AIM inside a composite that is itself swapped in', () => {
    const file = workflow({ sub: { Replicas: 2, Parameters: { label: 'L' } } });
    const [module, box] = [bareModule(), join(composite(), 'box.json')];
    const { aims } = loadWorkflow(file, { swap: { Other: module, 'Step[1]': box } }).graph;
    expect(aims.map(({ name, implementation, params }) => [name, implementation, params.label])).toEqual([
      ['Step[0]', 'Step', 'L'],
      ['Step[1]/Other', module, 'boxed L'],
    ]);
  });

  test('sets a parameter of a composite for all within it', () => {
    const { aims } = loadWorkflow('spg-online', { set: { 'PE-AI.classic': 'b', 'Twin.classic': 'a' } }).graph;
    const classic = (name) => selectAims(name, aims)[0].params.classic;
    expect([classic('RE-AI'), classic('PE-AI')]).toEqual(['a', 'b']);
  });
});

describe('replaceNode', () => {
  const cwd = folderWith({
    ...otherFiles(
      { Ports: [...PORTS, input('Hint', 'int8', { IsOptional: true }), output('Debug')], Period: 9 },
      'more',
    ),
    ...otherFiles({}, 'node_modules/@their/aim'),
    'node_modules/plain/package.json': { main: 'main.js' },
    'node_modules/plain/main.js': '',
    'box.json': descriptor('Box', {
      SubAIMs: [{ Name: 'Upper' }],
      Ports: [input('T', 'string')],
      Topology: [link('.T', 'Upper.Text')],
    }),
    'model/index.json': {},
  });

  test('keeps every port and adds the new ones, and goes back with the values it had', () => {
    const node = nodeOf(workflow());
    const swapped = replaceNode(node, { implementation: './more', cwd });
    expect(swapped).toMatchObject({ name: 'Step', module: join(cwd, 'more/index.mjs'), periodMs: 9 });
    expect(swapped.params).toEqual({ label: 'L' });
    expect(swapped.inputs).toEqual([node.inputs[0], expect.objectContaining({ name: 'Hint', depth: 64 })]);
    const serialised = decode(encode(swapped, { ignoreUndefined: true }));
    const back = replaceNode(serialised, { implementation: node.implementation, cwd });
    expect(back).toEqual({ ...node, inputs: swapped.inputs, outputs: swapped.outputs });
  });

  test('finds a package from the folder upwards', () => {
    const moduleOf = (implementation) =>
      replaceNode(nodeOf(workflow()), { implementation, cwd: join(cwd, 'more') }).module;
    expect(moduleOf('@their/aim')).toBe(join(cwd, 'node_modules/@their/aim/index.mjs'));
    expect(moduleOf('plain')).toBe(join(cwd, 'node_modules/plain/main.js'));
  });

  test('sets a resource, which outlasts an implementation that lacks it', () => {
    const withModel = replaceNode(nodeOf(workflow()), { set: { model: 'model', size: '2' }, cwd });
    expect(withModel.resources).toEqual({ model: { given: 'model', absolute: join(cwd, 'model') } });
    const without = replaceNode(withModel, { implementation: 'more', cwd });
    expect(hasParameter(withModel, 'model')).toBe(true);
    expect(hasParameter(without, 'model')).toBe(false);
    expect(without.resources).toEqual({});
    const back = replaceNode(without, { implementation: 'Step', cwd });
    expect([back.params, back.resources]).toEqual([
      { label: 'L', model: 'model', size: 2 },
      withModel.resources,
    ]);
  });

  test.each([
    [{ implementation: 'Upper' }, 'Upper does not fit in place of Step'],
    [{ implementation: 'box.json' }, 'is a composite'],
    [{ set: { model: 'nowhere' } }, 'Step.model: "nowhere": no such file or folder'],
    [{ set: { size: 'big' } }, 'Step.size: must be a whole number'],
    [{ implementation: 'more', set: { size: 1 } }, 'no such parameter'],
  ])('refuses %j', (change, message) =>
    expect(() => replaceNode(nodeOf(workflow()), { ...change, cwd })).toThrow(message),
  );
});

describe('an installed AIM', () => {
  useFreshStore();
  const asSubAim = (AIM) =>
    workflow({ sub: { Identifier: { Specification: { AIM } }, Parameters: { label: 'L' } } });
  const routes = (name) => [
    () => nodeOf(workflow(), { swap: { Step: name } }),
    () => replaceNode(nodeOf(workflow()), { implementation: name, cwd: '.' }),
    () => nodeOf(asSubAim(name)),
  ];

  test.each([
    ['a folder', otherFolder],
    ['a bare module', () => join(folderWith({ 'index.mjs': '' }), 'index.mjs')],
  ])('that was %s is found by name, and refused on every route once it has changed', async (_, source) => {
    const { name, path } = await installAim(source());
    const module = join(dirname(path), 'index.mjs');
    for (const route of routes(name)) expect(route()).toMatchObject({ module, params: { label: 'L' } });
    const running = routes(name)[0]();
    chmodSync(module, 0o644);
    appendFileSync(module, '\n');
    const byPath = [
      () => nodeOf(workflow(), { swap: { Step: path } }),
      () => nodeOf(workflow({ Implementations: [{ BinaryName: module }] })),
      () => replaceNode(running, { set: { label: 'M' }, cwd: '.' }),
    ];
    for (const route of [...routes(name), ...byPath]) expect(route).toThrow('was changed after the install');
  });

  test('may be a plain descriptor in AIF_HOME/aims', () => {
    process.env.AIF_HOME = folderWith(otherFiles({}, 'aims/any'));
    for (const route of routes('Other'))
      expect(route().module).toBe(join(process.env.AIF_HOME, 'aims/any/index.mjs'));
  });
});
