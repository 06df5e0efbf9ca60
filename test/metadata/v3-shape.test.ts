import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import {
  ANSWER,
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
} from '../support/published.js';
import { answersOf, input, output } from '../support/workflows.js';
import { aimFolder, bareModule, expectFindings, linksOf } from './support.js';

describe('the V3 shape', () => {
  const LINKS = [
    `(input).Typed > ${ANSWER}.Context`,
    `(input).Voice > ${HEAR}.Sound`,
    `${ANSWER}.Answer > (output).Reply`,
    `${HEAR}.Words > ${ANSWER}.Asked`,
  ];
  const answering = (files) => files['answering.json'].ExternalPorts;

  test.each([
    ['labels, matched by type and number', () => undefined],
    ['no number, which means 1', (workflow) => delete workflow.Topology[2].Input.PortNumber],
    [
      'the number on the label',
      (workflow) => {
        workflow.InternalTypes[0].PortNumber = 2;
        delete workflow.Topology[1].Input.PortNumber;
      },
    ],
    [
      'a number on its own port that no sub-AIM has',
      (workflow) => {
        workflow.ExternalPorts[1].PortNumber = 3;
        delete workflow.Topology[2].Input.PortNumber;
      },
    ],
    [
      "a sub-AIM's own port name",
      (workflow) => (workflow.Topology[1] = v3Link([HEAR, 'Words'], [ANSWER, 'Asked'])),
    ],
    [
      'a data type in place of a name',
      (workflow) => {
        workflow.Topology[0] = {
          Output: { AIMName: '', DataType: SPEECH },
          Input: { AIMName: HEAR, DataType: SPEECH },
        };
        workflow.Topology[1].Input = { AIMName: ANSWER, DataType: TEXT, PortNumber: 2 };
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
    expect(linksOf(file)).toEqual(LINKS);
  });

  test("leads its own numbered port to the sub-AIM's of that number", () => {
    const file = writePublished(v3Files(), (workflow) => {
      workflow.ExternalPorts[1].PortNumber = 2;
      for (const { Input } of workflow.Topology) delete Input.PortNumber;
    });
    expect(linksOf(file)).toContain(`(input).Typed > ${ANSWER}.Asked`);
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
    expect(linksOf(file)).toEqual([
      `(input).Typed > ${ANSWER}.Text`,
      LINKS[1],
      `${ANSWER}.${TEXT} > (output).Reply`,
      `${HEAR}.Words > ${ANSWER}.Text#2`,
    ]);
  });

  test('tells apart its own input and output of one name', () => {
    const file = writePublished(v3Files(), (workflow) => {
      workflow.ExternalPorts[2].Name = 'Voice';
      workflow.Topology[3] = v3Link([ANSWER, 'Voice'], ['', 'Voice']);
    });
    expect(linksOf(file)).toEqual([LINKS[0], LINKS[1], `${ANSWER}.Answer > (output).Voice`, LINKS[3]]);
  });

  test('tells apart sub-AIMs of one name', () => {
    const file = writePublished(v3Files(), (workflow) => {
      workflow.SubAIMs.push(v3SubAim(HEAR, { AIMNumber: 2 }));
      workflow.Topology.push(v3Link(['', 'Voice'], [HEAR, 'Voice'], { AIMNumber: 2 }));
    });
    expect(linksOf(file)).toContain(`(input).Voice > ${HEAR}#2.Sound`);
  });

  test('feeds a whole group of inputs from one row', () => {
    const file = writePublished(v3Files(), (workflow, files) => {
      workflow.InternalTypes[0].Output = answering(files)[0].Input = answering(files)[1].Input = 1;
    });
    expect(linksOf(file)).toEqual([...LINKS, `${HEAR}.Words > ${ANSWER}.Context`]);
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
      (workflow) => (workflow.Topology[1].Output.PortName = 'Wrods'),
      `Topology[1].Output: ${HEAR} has no output "Wrods". Did you mean "Words"? Or declare it as a label`,
    ],
    [
      'a label whose type no port has',
      (workflow, files) => (files['hearing.json'].ExternalPorts[0].DataType = IMAGE),
      `Topology[0].Input: ${HEAR} has no input "Voice", nor one of type ${SPEECH}`,
    ],
    [
      'a number that no port has',
      (workflow) => (workflow.Topology[1].Input.PortNumber = 3),
      `nor one of type ${TEXT} with PortNumber 3`,
    ],
    [
      "a label's number that no port has",
      (workflow) => {
        workflow.InternalTypes[0].PortNumber = 3;
        delete workflow.Topology[1].Input.PortNumber;
      },
      `Topology[1].Input: ${ANSWER} has no input "Question", nor one of type ${TEXT} with PortNumber 3`,
    ],
    [
      'a type mismatch',
      (workflow) => (workflow.Topology[1].Input = { AIMName: ANSWER, PortName: 'Picture' }),
      `Topology[1]: the types do not match: ${HEAR}.Words gives ${TEXT}`,
    ],
    [
      'a wrong direction',
      (workflow) => (workflow.Topology[1].Output.PortName = 'Sound'),
      'It has an input of that name',
    ],
    [
      'its own output as a producer',
      (workflow) => (workflow.Topology[2].Output.PortName = 'Reply'),
      'Topology[2].Output: this composite has no input "Reply". It has an output of that name',
    ],
    [
      'no name of its own',
      (workflow) => delete workflow.Identifier.AIMName,
      'Identifier: "AIMName" is missing',
    ],
    [
      'an AIM that is not listed',
      (workflow) => (workflow.Topology[3].Output.AIMName = 'TST-ANS-V1.1'),
      `Did you mean "${ANSWER}"?`,
    ],
    [
      'a port with no type',
      (workflow) => delete workflow.ExternalPorts[2].DataType,
      'ExternalPorts[2]: "DataType" is missing',
    ],
    [
      'a type that is a number',
      (workflow) => (workflow.ExternalPorts[2].DataType = 4),
      'ExternalPorts[2].DataType: must be text',
    ],
  ])('reports %s', (_, edit, error) => expectFindings(writePublished(v3Files(), edit), [error]));

  const hearing = [input('Sound', 'int16[]'), output('Words', 'string')];
  const hear = `aim.on('Sound', (sound) => aim.send('Words', sound.constructor.name + sound.length));`;
  const answer = `aim.on('Asked', (text) => aim.send('Answer', text + '!'));`;

  test('runs with the types of its implementations, and any JSON elsewhere', async () => {
    const swap = { [HEAR]: aimFolder(hearing, hear), [ANSWER]: bareModule(answer) };
    const file = writePublished(v3Files());
    const { inputs } = loadWorkflow(file, { swap }).graph;
    expect(inputs.map(({ type }) => type.kind)).toEqual(['array', 'json']);
    expect(await answersOf(file, { swap }, 'Voice', [[1, 2, 3]])).toEqual(['Int16Array3!']);
  });

  test('refuses implementations that disagree on a type', () => {
    const other = aimFolder([input('Asked', 'uint8[]'), input('Context'), output('Answer')]);
    expect(() =>
      loadWorkflow(writePublished(v3Files()), { swap: { [HEAR]: aimFolder(hearing), [ANSWER]: other } }),
    ).toThrow(
      `Topology[1]: the types do not match: ${HEAR}.Words gives string, but ${ANSWER}.Asked takes uint8[]`,
    );
  });

  test('runs with no descriptors beside it, with the labels as ports', async () => {
    const swap = {
      [HEAR]: bareModule(`aim.on('Voice', (voice) => aim.send('Question', { heard: voice }));`),
      [ANSWER]: bareModule(`aim.on('Question', (question) => aim.send('Reply', question));`),
    };
    const file = writePublished({ 'workflow.json': v3Files()['workflow.json'] });
    expect(await answersOf(file, { swap }, 'Voice', [[1]])).toEqual([{ heard: [1] }]);
  });
});
