import { validateWorkflow } from '../../aif/index.js';
import { descriptor, input, link, output, writeWorkflow } from '../support/workflows.js';

const relay = { Ports: [input('In', 'int32', { IsOptional: true }), output('Out')] };

function cyclesIn(workflow) {
  const { errors, warnings } = validateWorkflow(writeWorkflow(workflow));
  expect(errors).toEqual([]);
  return warnings.map(({ message }) => /the cycle (.*) could deadlock/.exec(message)[1]);
}

test('an AIM that feeds itself could deadlock', () =>
  expect(cyclesIn({ aims: { A: relay }, links: [link('A.Out', 'A.In')] })).toEqual(['A -> A']));

test('each cycle through an AIM gets its own warning', () => {
  const links = ['AB', 'BA', 'AC', 'CA', 'CD'].map(([from, to]) => link(`${from}.Out`, `${to}.In`));
  expect(cyclesIn({ aims: { A: relay, B: relay, C: relay, D: relay }, links })).toEqual([
    'A -> B -> A',
    'A -> C -> A',
  ]);
});

test.each([
  [{}, ['A -> Box/Back -> A']],
  [{ Overflow: 'DropOldest' }, []],
])('a cycle is followed through composites that fan out, with %j on the way in', (policy, cycles) => {
  const box = (name, inner) =>
    descriptor(name, {
      Ports: [input('In', 'int32', policy), output('Out')],
      SubAIMs: ['End', 'Back'].map((Name) => ({ Name, Path: inner })),
      Topology: [link('.In', 'End.In'), link('.In', 'Back.In'), link('Back.Out', '.Out')],
    });
  const workflow = {
    aims: { A: relay },
    files: { 'box.json': box('Box', 'A') },
    SubAIMs: [{ Name: 'A' }, { Name: 'Box' }],
    links: [link('A.Out', 'Box.In'), link('Box.Out', 'A.In')],
  };
  expect(cyclesIn(workflow)).toEqual(cycles);
});

test.each([
  [{}, ['Peer[0] -> Hub -> Peer[0]']],
  [{ InFlight: 16 }, []],
  [{ InFlight: 17 }, ['Peer[0] -> Hub -> Peer[0]']],
])('replicas share a queue and a warning, with %j', (policy, cycles) => {
  const aims = { Peer: { ...relay, sub: { Replicas: 4 } }, Hub: relay };
  expect(cyclesIn({ aims, links: [link('Peer.Out', 'Hub.In', policy), link('Hub.Out', 'Peer.In')] })).toEqual(
    cycles,
  );
});
