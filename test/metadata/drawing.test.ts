import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { graphCommand } from '../../aif/cli/authoring/graph.js';
import { drawWorkflow } from '../../aif/index.js';
import { folderWith } from '../support/files.js';
import { HEAR, v3Files, writePublished } from '../support/published.js';
import { descriptor, input, link, output, range, writeWorkflow } from '../support/workflows.js';

const draw = async (file, format, options = {}) => (await drawWorkflow(file, { format, ...options })).text;

const nested = () =>
  writeWorkflow({
    Parameters: [{ Name: 'count', Type: 'integer', Default: 2 }],
    Ports: [input('Text', 'string'), output('Loud', 'string')],
    aims: {},
    files: {
      'box.json': descriptor('Box', {
        Ports: [input('In', 'string', { Overflow: 'DropOldest' }), output('Out', 'string')],
        SubAIMs: [{ Name: 'Upper' }],
        Topology: [link('.In', 'Upper.Text'), link('Upper.Upper', '.Out')],
      }),
    },
    SubAIMs: [{ Name: 'Upper', Replicas: '${count}' }, { Name: 'Box' }],
    links: [link('.Text', 'Upper.Text'), link('Upper.Upper', 'Box.In'), link('Box.Out', '.Loud')],
  });

test('Mermaid has composites, replicas, ports, swaps and lossy links', async () => {
  const options = { set: { count: 3 }, swap: { 'Box/Upper': 'Upper' } };
  expect(await draw(nested(), undefined, options)).toBe(`flowchart LR
  n0(["Text"])
  n1["Upper ×3"]
  subgraph n2 ["Box"]
    n3["Upper<br>(Upper)"]
  end
  n4(["Loud"])
  n0 -->|"Text"| n1
  n1 -.->|"Upper → Text"| n3
  n3 -->|"Upper"| n4
`);
});

test('SVG has the same', async () => {
  const svg = await draw(nested(), 'svg');
  const count = (text) => svg.split(text).length - 1;
  expect(['class="cluster"', 'class="node"', 'class="edge"', 'stroke-dasharray'].map(count)).toEqual([
    1, 4, 3, 1,
  ]);
});

describe('hostile names', () => {
  const names = [
    'end',
    '"; x --> y',
    '<script>&amp;',
    'a\nb\u0000',
    'back\\N\\',
    '`*x*` %% #35;',
    'direction TB',
  ];
  const file = () =>
    writePublished({
      'workflow.json': descriptor('W', {
        SubAIMs: names.map((Name) => ({ Name, Path: 'leaf.json' })),
      }),
      'leaf.json': descriptor('Leaf'),
    });
  const shown = names.with(3, 'a b\uFFFD');

  test('stay text in Mermaid', async () => {
    const labels = (await draw(file(), 'mermaid'))
      .trim()
      .split('\n')
      .slice(1)
      .map((line) => /^ {2}n\d\["((?:[\w -]|#\d+;)*)"\]$/.exec(line)[1]);
    expect(labels.map((label) => label.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(code)))).toEqual(
      shown,
    );
    expect(labels.at(-1)).toBe('direction#32;TB');
  });

  test('stay text in DOT and SVG', async () => {
    const entities = { '&lt;': '<', '&gt;': '>', '&amp;': '&', '&quot;': '"', '&#45;': '-' };
    const texts = [...(await draw(file(), 'svg')).matchAll(/<text[^>]*>([^<]*)</g)].map(([, text]) =>
      text.replace(/&#?\w+;/g, (entity) => entities[entity]),
    );
    expect(texts).toEqual(['W', ...shown]);
  });
});

test('a composite is drawn without the descriptors of its AIMs, with a warning for each', async () => {
  const { text, warnings } = await drawWorkflow(
    writePublished({ 'workflow.json': v3Files()['workflow.json'] }),
  );
  expect(text).toContain(`n2["${HEAR}"]`);
  expect(text).toContain('n2 -->|"Question"| n3');
  expect(warnings.map(({ path }) => path)).toEqual(['SubAIMs[0]', 'SubAIMs[1]']);
});

test('a mistake, an unknown format and too large an SVG are refused', async () => {
  const broken = writeWorkflow({ aims: { A: {} }, links: [link('A.Out', 'A.In')] });
  await expect(draw(broken, 'dot')).rejects.toThrow('A has no output "Out"');
  await expect(draw('hello', 'png')).rejects.toThrow('there is no format "png"');
  const large = writeWorkflow({
    aims: { A: {} },
    SubAIMs: range(1001).map((n) => ({ Name: `A${n}`, Path: 'A' })),
  });
  await expect(draw(large, 'svg')).rejects.toThrow('too many for SVG');
});

test('the command takes the format from the name of its output, and spares a descriptor', async () => {
  const folder = folderWith({ 'mine.json': '{}' });
  const save = (name) => graphCommand().parseAsync(['hello', '-o', join(folder, name)], { from: 'user' });
  await save('hello.dot');
  expect(readFileSync(join(folder, 'hello.dot'), 'utf8')).toMatch(/^digraph/);
  await expect(save('mine.json')).rejects.toThrow('would overwrite');
  await expect(save('no/folder.svg')).rejects.toThrow('no such file or folder');
});
