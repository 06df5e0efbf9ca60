import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import { classicFiles, writePublished } from '../support/published.js';
import { link } from '../support/workflows.js';
import { expectFindings, linksOf } from './support.js';

describe('the classic shape', () => {
  const CHILD = 'another-name.json';
  const LINKS = ['(input).Audio > Denoise.Audio', 'Denoise.Audio > (output).Audio'];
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
      (workflow, files) =>
        (workflow.SubAIMs[0].Identifier = files[CHILD].Identifier =
          { ImplementerID: '7', AIM: { const: 'Denoiser' } }),
      [],
    ],
    ['a profile in lower case', (workflow) => (workflow.APIProfile = 'basic'), []],
    ['a numeric implementer', (workflow) => (workflow.Identifier.ImplementerID = 1), []],
    [
      'annotations',
      (workflow) =>
        Object.assign(workflow, { $schema: 's', $id: 'i', title: 't', $comment: 'c', DataXMData: {} }),
      [],
    ],
    ['its own name for the boundary', (workflow) => (workflow.Topology[0].Output.AIMName = 'Demo'), []],
    [
      'flags as text',
      (workflow) => Object.assign(workflow.Ports[0], { IsRemote: '', IsOptional: 'False' }),
      [],
    ],
    [
      'both spellings of the CPU count',
      (workflow) =>
        (workflow.ResourcePolicies = ['CPUNumber', 'CPU:Number'].map((Name) => ({ Name, Maximum: '2' }))),
      [],
    ],
    ['a variant with no names', retyped('{uint8[] | uint16[]}'), []],
    ['a type on the web', retyped({ $ref: 'https://example.org/Audio.json' }), []],
    ['a type left to fill in', retyped('/* Type */'), []],
    [
      'placeholders',
      (workflow) => {
        workflow.APIProfile = '/* Basic | Secure */';
        workflow.Identifier.ImplementerID = workflow.Ports[0].IsRemote = '/* fill in */';
        workflow.ResourcePolicies = [{ Name: 'Memory', Maximum: '/* GB */' }];
      },
      ['Identifier.ImplementerID: this is a placeholder, and is ignored, as are 3 more'],
    ],
    [
      'template rows',
      (workflow) => {
        workflow.Types.unshift({ Name: '/* Name */', Type: '/* Type */' });
        workflow.Ports.unshift({
          Name: '/* PortName */',
          Direction: '/* Direction */',
          RecordType: '/* Type */',
        });
        workflow.SubAIMs.unshift({
          Name: '/* AIMName */',
          Identifier: { Specification: { AIW: 'Demo', AIM: '/* AIM */' } },
        });
        workflow.Topology.unshift(link('/* AIMName */./* PortName */', './* PortName */'));
        workflow.Implementations = [{ BinaryName: '/* file */' }];
      },
      ['Types[0]', 'Ports[0]', 'SubAIMs[0]', 'Topology[0]', 'Implementations[0]: this row is a template'],
    ],
  ])('may have %s', (_, edit, warnings) => {
    const file = writePublished(classicFiles(), edit);
    expectFindings(file, [], warnings);
    expect(linksOf(file)).toEqual(LINKS);
  });

  test('may have a repeated key, of which the last counts', () => {
    const files = classicFiles();
    const text = JSON.stringify(files['workflow.json']).replace('{', '{"Topology": [],');
    const file = writePublished({ ...files, 'workflow.json': text });
    expectFindings(file, [], ['Topology: this key is repeated']);
    expect(linksOf(file)).toEqual(LINKS);
  });

  test('may have cycles, fan-in and fan-out', () => {
    const file = writePublished(classicFiles(), (workflow) =>
      workflow.Topology.push(link('Denoise.Audio', 'Denoise.Audio')),
    );
    expectFindings(file, [], ['Topology[2]: the cycle Denoise -> Denoise could deadlock']);
    expect(linksOf(file)).toEqual([...LINKS, 'Denoise.Audio > Denoise.Audio']);
  });

  test('names a mistake by its own row, after a template row', () => {
    const file = writePublished(classicFiles(), (workflow) => {
      workflow.Topology.unshift('/* a link */');
      workflow.Topology[2].Output.PortName = 'Sound';
    });
    expectFindings(file, ['Topology[2].Output: Denoise has no output "Sound"']);
  });

  test('names a missing sub-AIM, and what to do', () =>
    expectFindings(
      writePublished(classicFiles(), (_, files) => delete files[CHILD]),
      ['Put its descriptor beside this file, or give it an implementation with --swap'],
    ));
});

test("a framework's metadata is valid, and cannot run", () => {
  const file = writePublished({ 'workflow.json': { ImplementerID: 1, APIProfile: 'Main', TimeBase: 'NTP' } });
  expectFindings(file, [], ['this describes an AI framework']);
  expect(() => loadWorkflow(file)).toThrow('cannot be run');
});
