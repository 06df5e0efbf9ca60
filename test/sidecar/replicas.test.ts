import { join } from 'node:path';
import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { folderWith } from '../support/files.js';
import { aimModule, describeWithBroker, descriptor, input, output, range } from '../support/workflows.js';
import { dial, newHandler, row, startSidecar, tick } from './support.js';

test('one replica keeps its name and fails the run, and one of several does not', () => {
  const forecasters = (set) =>
    loadWorkflow('spg-sidecar', { set })
      .graph.aims.filter(({ name }) => name.endsWith('/Handler'))
      .map(({ worker, onDegraded }) => `${worker} ${onDegraded}`);
  expect(forecasters({})).toEqual(['Forecaster StopModule']);
  expect(forecasters({ replicas: 2 })).toEqual(['Forecaster[0] Continue', 'Forecaster[1] Continue']);
});

test('a Forecaster with only the ports of the first release still serves, with no warning', async () => {
  const own = folderWith({
    'aim.json': descriptor('Mine', {
      ImportTypes: ['sidecar'],
      Ports: [
        input('Requests', 'SPG-Requests'),
        output('Answers', 'SPG-Answers'),
        output('Heard', 'SPG-Heard'),
      ],
      Implementations: [{ BinaryName: 'index.mjs' }],
    }),
    'index.mjs': aimModule(`
      const tally = { matches: 0, rows: 0, predictions: 0, refusals: 0, hash: 0n };
      const text = '{"version":1,"type":"ended","match":"mine"}';
      aim.on('Requests', ({ batch }) => aim.send('Answers', { batch, texts: [text], areTicks: [0], tickMs: 16, tally }));`),
  });
  const { url, logs } = await startSidecar({}, { swap: { Forecaster: own } });
  expect(await (await dial(url)).ask(tick('m', 1))).toMatchObject({ match: 'mine' });
  expect(logs.filter(({ level }) => level > 30)).toEqual([]);
});

describeWithBroker('with a process for each replica', () => {
  test('matches outlast a replica that is frozen, killed or stopped, and each row is recorded once', async () => {
    const record = join(folderWith(), 'play');
    const { url, run, pidOf, until, logs } = await startSidecar({ replicas: 3, record }, { bus: 'nats' });
    const { ask } = await dial(url);
    const alone = newHandler();
    const matches = ['m0', 'm1', 'm/2 é.*'];
    let at = 0;
    /** Gives each match's replica. */
    const play = async (ticks) => {
      const requests = range(ticks, (at += ticks) - ticks).flatMap((now) =>
        matches.map((match) =>
          tick(match, now, [row('b', now), ...(now % 9 < 2 ? [row('a', now * now)] : [])]),
        ),
      );
      const replies = await Promise.all(requests.map(ask));
      expect(replies.map(({ replica: _, ...reply }) => reply)).toEqual(alone.batch(requests).replies);
      return replies.slice(-matches.length).map(({ replica }) => replica);
    };
    const untilBack = (index) =>
      until(() => logs.some(({ msg }) => msg.startsWith(`replica ${index} is back`)));

    await play(70);
    expect(await play(5)).toEqual([0, 1, 2]);
    process.kill(pidOf('Forecaster[1]'), 'SIGSTOP');
    expect(await play(5)).toEqual([0, 0, 2]);
    process.kill(pidOf('Forecaster[1]'), 'SIGCONT');
    await untilBack(1);
    matches.push('m3');
    expect(await play(5)).toEqual([0, 0, 2, 1]);

    await run.stopAim('Forecaster[2]');
    expect(await play(5)).toEqual([0, 0, 1, 1]);
    process.kill(pidOf('Forecaster[0]'), 'SIGKILL');
    expect((await play(5)).slice(2)).toEqual([1, 1]);
    await untilBack(0);
    for (const index of [2, 0])
      expect(logs.map(({ msg }) => msg)).toContain(`replica ${index} is lost: it is down`);
    await play(5);

    const { status, outputs } = await run.stop();
    const recording = await openRecording(record, {
      onWarning(warning) {
        throw new Error(warning);
      },
    });
    await recording.close();
    expect([status, outputs.Summary]).toMatchObject(['stopped', { ticks: 320, matches: 4, refusals: 0 }]);
    expect(recording.matches.map(({ rows }) => rows).sort()).toEqual([123, 123, 123, 25]);
  });
});
