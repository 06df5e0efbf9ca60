import { folderWith } from '../support/files.js';
import { train } from '../support/spg.js';
import { hopGame } from '../support/synthetic-games.js';
import { describeWithBroker } from '../support/workflows.js';
import { dial, requestsOf, startSidecar } from './support.js';

const JUMP = 1;

describeWithBroker('replicas with a model', () => {
  test('a flag, its evidence and the predictions outlast moves, a swap and a killed gateway', async () => {
    const { model } = await train(
      hopGame({ matches: 8, ticks: 2400, players: 2 }).write(folderWith()),
      '--samples',
      '30000',
    );
    const fresh = hopGame({ matches: 1, ticks: 1200, players: 2, seed: 2 });
    const rows = fresh.rows.map((row) =>
      row.player === 'p1' ? { ...row, cells: row.cells.with(JUMP, row.tick % 2) } : row,
    );
    const requests = requestsOf({ ...fresh, rows }).map((request) => ({
      ...request,
      ahead: 6,
      want: ['p2'],
    }));

    const alone = await startSidecar({ model });
    const expected = await Promise.all(requests.map((await dial(alone.url)).ask));
    await alone.run.stop();
    const flaggedAt = expected.findIndex(({ verdicts }) => verdicts);

    const { url, address, run, pidOf, until, outputs, logs } = await startSidecar(
      { model, replicas: 3 },
      { bus: 'nats' },
    );
    let { ask } = await dial(url);
    const replies = [];
    const playTo = async (end) => {
      while (replies.length < end) replies.push(await ask(requests[replies.length]));
      return `Forecaster[${replies.at(-1).replica}]`;
    };
    // The evidence for the flag is gathered on one replica, and completed on another.
    const frozen = pidOf(await playTo(flaggedAt - 10));
    process.kill(frozen, 'SIGSTOP');
    const second = await playTo(flaggedAt + 200);
    process.kill(frozen, 'SIGCONT');
    process.kill(pidOf(second), 'SIGKILL');
    await playTo(flaggedAt + 300);
    await until(() => logs.filter(({ msg }) => msg.includes('is back')).length >= 2);
    await run.swap({ set: { model } });
    await playTo(flaggedAt + 400);
    process.kill(pidOf('Gateway'), 'SIGKILL');
    await until(() => logs.filter(({ msg }) => msg.startsWith('listening')).length === 2);
    ({ ask } = await dial(address()));
    await playTo(requests.length);

    const gist = ({ isNew, predictions, flagged, verdicts }) => [
      isNew,
      predictions,
      flagged,
      verdicts?.map(({ fromTick, toTick }) => [fromTick, toTick]),
    ];
    expect(replies.map(gist)).toEqual(expected.map(gist));
    expect(outputs).toMatchObject([{ player: 'p1', flagged: true }]);
    expect(replies.at(-1).predictions[0].method).toBe('learned');
  });
});
