import { parseMemory } from '../../aif/metadata/descriptors/resource-policies.js';
import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import { classicFiles, writePublished } from '../support/published.js';
import { bareModule, containing, findingLines } from './support.js';

describe('a Memory policy', () => {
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
    const file = writePublished(
      classicFiles(),
      (workflow) => (workflow.ResourcePolicies = [{ Name: 'Memory', Maximum }]),
    );
    const loaded = loadWorkflow(file, { swap: { Denoise: bareModule('') } });
    expect([loaded.graph.aims[0].memoryBytes, findingLines(loaded.warnings)]).toEqual([
      bytes,
      containing(warnings),
    ]);
  });
});
