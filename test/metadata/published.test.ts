import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { drawWorkflow, validateWorkflow } from '../../aif/index.js';
import { parseMemory } from '../../aif/metadata/descriptors/resource-policies.js';
import { loadWorkflow, outlineWorkflow } from '../../aif/metadata/load-workflow.js';
import { isInputError } from '../../aif/platform/errors.js';
import { DATA, describeWithData, folderWith, SEEDED } from '../support/files.js';
import {
  ANSWER,
  classicFiles,
  HEAR,
  IMAGE,
  SPEECH,
  TEXT,
  v3Aim,
  v3Files,
  v3Link,
  v3Port,
  v3SubAim,
  writePublished,
  zephyrFiles,
} from '../support/published.js';
import {
  aimModule,
  answersOf,
  descriptor,
  input,
  link,
  output,
  runToEnd,
  watchRun,
} from '../support/workflows.js';

const lines = (findings) => findings.map(({ path, message }) => `${path}: ${message}`);
const containing = (texts) => texts.map((text) => expect.stringContaining(text));
const wires = (file) =>
  outlineWorkflow(file, {})
    .resolved.links.map(({ from, to }) => `${from.aim}.${from.port} > ${to.aim}.${to.port}`)
    .sort();

function expectFindings(file, errors, warnings) {
  const found = validateWorkflow(file);
  expect(lines(found.errors)).toEqual(containing(errors));
  if (warnings) expect(lines(found.warnings)).toEqual(containing(warnings));
}

const bare = (code) => join(folderWith({ 'aim.mjs': aimModule(code) }), 'aim.mjs');
const described = (Ports, code = '') =>
  folderWith({
    'aim.json': descriptor('Mine', { Ports, Implementations: [{ BinaryName: 'aim.mjs' }] }),
    'aim.mjs': aimModule(code),
  });

describe('the classic shape', () => {
  const CHILD = 'another-name.json';
  const WIRES = ['(input).Audio > Denoise.Audio', 'Denoise.Audio > (output).Audio'];
  const retyped = (Type) => (_, files) =>
    Object.values(files).forEach((aim) => (aim['Types'][0].Type = Type));

  test.each([
    ['two-way directions, one name for two ports, and a file with another name', () => undefined, []],
    [
      'a specification of a name and a version',
      (_, files) => (files[CHILD].Identifier.Specification = { Name: 'Denoiser', Version: '1' }),
      [],
    ],
    [
      'a constant as its name',
      (w, files) =>
        (w.SubAIMs[0].Identifier = files[CHILD].Identifier =
          { ImplementerID: '7', AIM: { const: 'Denoiser' } }),
      [],
    ],
    ['a profile in lower case', (w) => (w.APIProfile = 'basic'), []],
    ['a numeric implementer', (w) => (w.Identifier.ImplementerID = 1), []],
    [
      'annotations',
      (w) => Object.assign(w, { $schema: 's', $id: 'i', title: 't', $comment: 'c', DataXMData: {} }),
      [],
    ],
    ['its own name for the boundary', (w) => (w.Topology[0].Output.AIMName = 'Demo'), []],
    ['flags as text', (w) => Object.assign(w.Ports[0], { IsRemote: '', IsOptional: 'False' }), []],
    [
      'both spellings of the CPU count',
      (w) => (w.ResourcePolicies = ['CPUNumber', 'CPU:Number'].map((Name) => ({ Name, Maximum: '2' }))),
      [],
    ],
    ['a variant with no names', retyped('{uint8[] | uint16[]}'), []],
    ['a type on the web', retyped({ $ref: 'https://example.org/Audio.json' }), []],
    ['a type left to fill in', retyped('/* Type */'), []],
    [
      'placeholders',
      (w) => {
        w.APIProfile = '/* Basic | Secure */';
        w.Identifier.ImplementerID = w.Ports[0].IsRemote = '/* fill in */';
        w.ResourcePolicies = [{ Name: 'Memory', Maximum: '/* GB */' }];
      },
      ['Identifier.ImplementerID: this is a placeholder, and is ignored, as are 3 more'],
    ],
    [
      'template rows',
      (w) => {
        w.Types.unshift({ Name: '/* Name */', Type: '/* Type */' });
        w.Ports.unshift({ Name: '/* PortName */', Direction: '/* Direction */', RecordType: '/* Type */' });
        w.SubAIMs.unshift({
          Name: '/* AIMName */',
          Identifier: { Specification: { AIW: 'Demo', AIM: '/* AIM */' } },
        });
        w.Topology.unshift(link('/* AIMName */./* PortName */', './* PortName */'));
        w.Implementations = [{ BinaryName: '/* file */' }];
      },
      ['Types[0]', 'Ports[0]', 'SubAIMs[0]', 'Topology[0]', 'Implementations[0]: this row is a template'],
    ],
  ])('may have %s', (_, edit, warnings) => {
    const file = writePublished(classicFiles(), edit);
    expectFindings(file, [], warnings);
    expect(wires(file)).toEqual(WIRES);
  });

  test('may have a repeated key, of which the last counts', () => {
    const files = classicFiles();
    const text = JSON.stringify(files['workflow.json']).replace('{', '{"Topology": [],');
    const file = writePublished({ ...files, 'workflow.json': text });
    expectFindings(file, [], ['Topology: this key is repeated']);
    expect(wires(file)).toEqual(WIRES);
  });

  test('may have cycles, fan-in and fan-out', () => {
    const file = writePublished(classicFiles(), (w) =>
      w.Topology.push(link('Denoise.Audio', 'Denoise.Audio')),
    );
    expectFindings(file, [], ['Topology[2]: the cycle Denoise -> Denoise could deadlock']);
    expect(wires(file)).toEqual([...WIRES, 'Denoise.Audio > Denoise.Audio']);
  });

  test('names a mistake by its own row, after a template row', () => {
    const file = writePublished(classicFiles(), (w) => {
      w.Topology.unshift('/* a link */');
      w.Topology[2].Output.PortName = 'Sound';
    });
    expectFindings(file, ['Topology[2].Output: Denoise has no output "Sound"']);
  });

  test('names a missing sub-AIM, and what to do', () =>
    expectFindings(
      writePublished(classicFiles(), (_, files) => delete files[CHILD]),
      ['Put its descriptor beside this file, or give it an implementation with --swap'],
    ));
});

describe('memory', () => {
  test.each([
    ['50000', 50_000],
    ['256_MB', 256e6],
    ['0.1_GB', 1e8],
    [' 4 GB', 4e9],
    ['512Mi', 2 ** 29],
    [1024, 1024],
    ['', undefined],
    ['0', undefined],
    ['-1', undefined],
    ['lots', undefined],
    [null, undefined],
  ])('%j is %s bytes', (text, bytes) => expect(parseMemory(text)).toBe(bytes));

  test.each([
    ['256_MB', 256e6, []],
    ['50000', undefined, ['ResourcePolicies[0].Maximum: 50000 bytes is less than']],
    ['lots', undefined, ['"lots" is not an amount of memory']],
  ])('a maximum of %s gives each AIM within a limit of %s', (Maximum, bytes, warnings) => {
    const file = writePublished(classicFiles(), (w) => (w.ResourcePolicies = [{ Name: 'Memory', Maximum }]));
    const loaded = loadWorkflow(file, { swap: { Denoise: bare('') } });
    expect([loaded.graph.aims[0].memoryBytes, lines(loaded.warnings)]).toEqual([bytes, containing(warnings)]);
  });
});

describe('the V3 shape', () => {
  const WIRES = [
    `(input).Typed > ${ANSWER}.Context`,
    `(input).Voice > ${HEAR}.Sound`,
    `${ANSWER}.Answer > (output).Reply`,
    `${HEAR}.Words > ${ANSWER}.Asked`,
  ];
  const answering = (files) => files['answering.json'].ExternalPorts;

  test.each([
    ['labels, matched by type and number', () => undefined],
    ['no number, which means 1', (w) => delete w.Topology[2].Input.PortNumber],
    [
      'the number on the label',
      (w) => {
        w.InternalTypes[0].PortNumber = 2;
        delete w.Topology[1].Input.PortNumber;
      },
    ],
    [
      'a number on its own port that no sub-AIM has',
      (w) => {
        w.ExternalPorts[1].PortNumber = 3;
        delete w.Topology[2].Input.PortNumber;
      },
    ],
    ["a sub-AIM's own port name", (w) => (w.Topology[1] = v3Link([HEAR, 'Words'], [ANSWER, 'Asked']))],
    [
      'a data type in place of a name',
      (w) => {
        w.Topology[0] = {
          Output: { AIMName: '', DataType: SPEECH },
          Input: { AIMName: HEAR, DataType: SPEECH },
        };
        w.Topology[1].Input = { AIMName: ANSWER, DataType: TEXT, PortNumber: 2 };
      },
    ],
    [
      'ids of any form',
      (_, files) => {
        for (const name in files)
          files[name] = JSON.stringify(files[name]).replaceAll(TEXT, 'Plain text 2.0');
      },
    ],
  ])('may have %s', (_, edit) => {
    const file = writePublished(v3Files(), edit);
    expectFindings(file, [], []);
    expect(wires(file)).toEqual(WIRES);
  });

  test("leads its own numbered port to the sub-AIM's of that number", () => {
    const file = writePublished(v3Files(), (w) => {
      w.ExternalPorts[1].PortNumber = 2;
      for (const { Input } of w.Topology) delete Input.PortNumber;
    });
    expect(wires(file)).toContain(`(input).Typed > ${ANSWER}.Asked`);
  });

  test('tells apart ports of one name, and ports with none', () => {
    const file = writePublished(v3Files(), (_, files) => {
      answering(files).splice(
        0,
        2,
        ...[1, 2].map((PortNumber) => v3Port('Text', 'Input', TEXT, { PortNumber })),
      );
      delete answering(files)[3].Name;
    });
    expect(wires(file)).toEqual([
      `(input).Typed > ${ANSWER}.Text`,
      WIRES[1],
      `${ANSWER}.${TEXT} > (output).Reply`,
      `${HEAR}.Words > ${ANSWER}.Text#2`,
    ]);
  });

  test('tells apart its own input and output of one name', () => {
    const file = writePublished(v3Files(), (w) => {
      w.ExternalPorts[2].Name = 'Voice';
      w.Topology[3] = v3Link([ANSWER, 'Voice'], ['', 'Voice']);
    });
    expect(wires(file)).toEqual([WIRES[0], WIRES[1], `${ANSWER}.Answer > (output).Voice`, WIRES[3]]);
  });

  test('tells apart sub-AIMs of one name', () => {
    const file = writePublished(v3Files(), (w) => {
      w.SubAIMs.push(v3SubAim(HEAR, { AIMNumber: 2 }));
      w.Topology.push(v3Link(['', 'Voice'], [HEAR, 'Voice'], { AIMNumber: 2 }));
    });
    expect(wires(file)).toContain(`(input).Voice > ${HEAR}#2.Sound`);
  });

  test('feeds a whole group of inputs from one row', () => {
    const file = writePublished(v3Files(), (w, files) => {
      w.InternalTypes[0].Output = answering(files)[0].Input = answering(files)[1].Input = 1;
    });
    expect(wires(file)).toEqual([...WIRES, `${HEAR}.Words > ${ANSWER}.Context`]);
  });

  test('may leave a required input open, with a warning', () =>
    expectFindings(
      writePublished(v3Files(), (_, files) => delete answering(files)[2].IsOptional),
      [],
      [`SubAIMs[1]: ${ANSWER}'s required input "Picture" is not connected`],
    ));

  test('may be a leaf of template rows', () => {
    const ports = [
      v3Port('Sound', 'Input', SPEECH, { PortNumber: '/* n */' }),
      v3Port('/* PortName */', '/* Direction */', '/* DataType */'),
    ];
    const leaf = v3Aim(HEAR, ports, {
      SubAIMs: [v3SubAim('/* AIMName */')],
      Topology: [v3Link(['/* AIMName */', '/* PortName */'], ['', '/* PortName */'])],
    });
    expectFindings(
      writePublished({ 'workflow.json': leaf }),
      [],
      ['ExternalPorts[1]', 'SubAIMs[0]', 'Topology[0]', 'ExternalPorts[0].PortNumber'],
    );
  });

  test.each([
    [
      'a name that is no label or port',
      (w) => (w.Topology[1].Output.PortName = 'Wrods'),
      `Topology[1].Output: ${HEAR} has no output "Wrods". Did you mean "Words"? Or declare it as a label`,
    ],
    [
      'a label whose type no port has',
      (w, files) => (files['hearing.json'].ExternalPorts[0].DataType = IMAGE),
      `Topology[0].Input: ${HEAR} has no input "Voice", nor one of type ${SPEECH}`,
    ],
    [
      'a number that no port has',
      (w) => (w.Topology[1].Input.PortNumber = 3),
      `nor one of type ${TEXT} with PortNumber 3`,
    ],
    [
      "a label's number that no port has",
      (w) => {
        w.InternalTypes[0].PortNumber = 3;
        delete w.Topology[1].Input.PortNumber;
      },
      `Topology[1].Input: ${ANSWER} has no input "Question", nor one of type ${TEXT} with PortNumber 3`,
    ],
    [
      'a type mismatch',
      (w) => (w.Topology[1].Input = { AIMName: ANSWER, PortName: 'Picture' }),
      `Topology[1]: the types do not match: ${HEAR}.Words gives ${TEXT}`,
    ],
    ['a wrong direction', (w) => (w.Topology[1].Output.PortName = 'Sound'), 'It has an input of that name'],
    [
      'its own output as a producer',
      (w) => (w.Topology[2].Output.PortName = 'Reply'),
      'Topology[2].Output: this composite has no input "Reply". It has an output of that name',
    ],
    ['no name of its own', (w) => delete w.Identifier.AIMName, 'Identifier: "AIMName" is missing'],
    [
      'an AIM that is not listed',
      (w) => (w.Topology[3].Output.AIMName = 'TST-ANS-V1.1'),
      `Did you mean "${ANSWER}"?`,
    ],
    [
      'a port with no type',
      (w) => delete w.ExternalPorts[2].DataType,
      'ExternalPorts[2]: "DataType" is missing',
    ],
    [
      'a type that is a number',
      (w) => (w.ExternalPorts[2].DataType = 4),
      'ExternalPorts[2].DataType: must be text',
    ],
  ])('has %s named', (_, edit, error) => expectFindings(writePublished(v3Files(), edit), [error]));

  const hearing = [input('Sound', 'int16[]'), output('Words', 'string')];
  const hear = `aim.on('Sound', (sound) => aim.send('Words', sound.constructor.name + sound.length));`;
  const answer = `aim.on('Asked', (text) => aim.send('Answer', text + '!'));`;

  test('runs with the types of its implementations, and any JSON elsewhere', async () => {
    const swap = { [HEAR]: described(hearing, hear), [ANSWER]: bare(answer) };
    const file = writePublished(v3Files());
    const { inputs } = loadWorkflow(file, { swap }).graph;
    expect(inputs.map(({ type }) => type.kind)).toEqual(['array', 'json']);
    expect(await answersOf(file, { swap }, 'Voice', [[1, 2, 3]])).toEqual(['Int16Array3!']);
  });

  test('refuses implementations that disagree on a type', () => {
    const other = described([input('Asked', 'uint8[]'), input('Context'), output('Answer')]);
    expect(() =>
      loadWorkflow(writePublished(v3Files()), { swap: { [HEAR]: described(hearing), [ANSWER]: other } }),
    ).toThrow(
      `Topology[1]: the types do not match: ${HEAR}.Words gives string, but ${ANSWER}.Asked takes uint8[]`,
    );
  });

  test('runs with no descriptors beside it, with the labels as ports', async () => {
    const swap = {
      [HEAR]: bare(`aim.on('Voice', (voice) => aim.send('Question', { heard: voice }));`),
      [ANSWER]: bare(`aim.on('Question', (question) => aim.send('Reply', question));`),
    };
    const file = writePublished({ 'workflow.json': v3Files()['workflow.json'] });
    expect(await answersOf(file, { swap }, 'Voice', [[1]])).toEqual([{ heard: [1] }]);
  });
});

describe('the Zephyr shape', () => {
  const WIRES = ['Filter.Clean > (output).Clean', 'Sensor.Raw > Filter.Raw'];

  test.each([
    ['the consumer in Output', () => undefined, []],
    [
      'an empty port name',
      (w) => (w.Topology[1].Input.PortName = ''),
      ['Topology[1].Input: "PortName" is empty'],
    ],
    ['an AIM that does declare ports', (_, files) => (files['aim_sensor.json'].Ports = [output('Raw')]), []],
  ])('may have %s', (_, edit, warnings) => {
    const file = writePublished(zephyrFiles(), edit);
    expectFindings(file, [], warnings);
    expect(wires(file)).toEqual(WIRES);
  });

  test.each([
    [
      'a channel',
      (w) => (w.Topology[0].Output.PortName = 'Rae'),
      'Topology[0].Output: there is no channel "Rae" in "Ports". Did you mean "Raw"?',
    ],
    [
      'an AIM',
      (w) => (w.Topology[0].Input.AIMName = 'Censor'),
      'Topology[0].Input: there is no sub-AIM "Censor"',
    ],
    ['an end', (w) => delete w.Topology[1].Input, 'Topology[1]: "Input" is missing'],
  ])('has %s that does not exist named', (_, edit, error) =>
    expectFindings(writePublished(zephyrFiles(), edit), [error]),
  );

  test('has a link between two channels pointed out', () =>
    expectFindings(
      writePublished(zephyrFiles(), (w) => (w.Topology[0].Output.PortName = 'Clean')),
      [],
      ['Topology[0]: its ends name two channels, "Clean" and "Raw"'],
    ));

  test('runs, and a bare module takes the type of its peer', async () => {
    const swap = {
      Sensor: described(
        [output('Raw', 'float32[]')],
        `return { start() { aim.send('Raw', [1, 2]); aim.finish(); } };`,
      ),
      Filter: bare(`aim.on('Raw', (raw) => aim.send('Clean', { kind: raw.constructor.name }));`),
    };
    const { result } = await runToEnd(writePublished(zephyrFiles()), { swap, bus: 'inline' });
    expect(result).toMatchObject({ status: 'completed', outputs: { Clean: { kind: 'Float32Array' } } });
  });

  test('refuses an implementation that lacks a channel', () =>
    expect(() =>
      loadWorkflow(writePublished(zephyrFiles()), { swap: { Filter: described([input('Raw')]) } }),
    ).toThrow('it has no output "Clean".'));
});

test("a framework's metadata is valid, and cannot run", () => {
  const file = writePublished({ 'workflow.json': { ImplementerID: 1, APIProfile: 'Main', TimeBase: 'NTP' } });
  expectFindings(file, [], ['this describes an AI framework']);
  expect(() => loadWorkflow(file)).toThrow('cannot be run');
});

describe.each([
  ['classic', classicFiles],
  ['V3', v3Files],
  ['Zephyr', zephyrFiles],
])('damage to the %s shape', (_, makeFiles) => {
  const parts = (value, path = []) =>
    typeof value === 'object'
      ? Object.keys(value).flatMap((key) => [
          [[...path, key], value[key]],
          ...parts(value[key], [...path, key]),
        ])
      : [];
  const all = parts(JSON.parse(JSON.stringify(makeFiles())));
  const value = fc.oneof(
    fc.constantFrom(undefined, null, '', '/* x */', '__proto__', 2, []),
    fc.constantFrom(...all.map(([, part]) => part)),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const damages = fc.array(
    fc.tuple(fc.constantFrom(...all.map(([path]) => path).filter((path) => path.length > 1)), value),
    { minLength: 1, maxLength: 3 },
  );

  test('gives findings or a drawing, and never a crash', async () => {
    const folder = folderWith();
    const file = join(folder, 'workflow.json');
    const check = async (list) => {
      const files = JSON.parse(JSON.stringify(makeFiles()));
      for (const [path, part] of list) {
        const parent = path.slice(0, -1).reduce((outer, key) => outer?.[key], files);
        if (typeof parent === 'object' && parent) parent[path.at(-1)] = structuredClone(part);
      }
      for (const name in files) writeFileSync(join(folder, name), JSON.stringify(files[name]));
      const { errors, warnings } = validateWorkflow(file);
      for (const line of lines([...errors, ...warnings]))
        expect(line).not.toMatch(/undefined|\[object|is not a function|Cannot read/);
      await drawWorkflow(file).catch((error) =>
        expect([isInputError(error), errors.length > 0]).toEqual([true, true]),
      );
    };
    await fc.assert(fc.asyncProperty(damages, check), SEEDED);
  });
});

describeWithData('IOT-REV', () => {
  const folder = join(DATA, 'mpai-v1');

  test('is valid, as are the files beside it', () => {
    const files = readdirSync(folder);
    expect(files.map((file) => validateWorkflow(join(folder, file)).errors)).toEqual(Array(6).fill([]));
  });

  test('runs once its AIMs have implementations', async () => {
    const swap = {
      ControlUnitSensorsReading: bare(`return { start: () => aim.send('SensorsDataChannel', { x: 2 }) };`),
      MotionRecognitionAnalysis: bare(
        `aim.on('SensorsDataChannel', ({ x }) => aim.send('MotionDataChannel', x * 2));`,
      ),
      VolumePeaksAnalysis: described(
        [output('MicPeakDataChannel')],
        `return { start: () => aim.send('MicPeakDataChannel', 9) };`,
      ),
      MovementsWithAudioValidation: bare(
        `for (const port of ['MotionDataChannel', 'MicPeakDataChannel']) aim.on(port, (n) => aim.log.info(port + n));`,
      ),
    };
    const { run, until, logged } = watchRun(join(folder, 'mpai_aiw_iot_rev.json'), { swap, bus: 'inline' });
    expect(await run.start()).toBe(true);
    await until(() => logged(/MotionDataChannel4/) && logged(/MicPeakDataChannel9/));
  });
});
