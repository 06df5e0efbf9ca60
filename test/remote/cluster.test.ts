import { connect } from '@nats-io/transport-node';
import { JetStream } from '../../aif/storage/jetstream/jetstream.js';
import { streamOf } from '../../aif/storage/jetstream/stream-names.js';
import { freePort } from '../../bench/chaos/ports.js';
import { until } from '../../bench/chaos/processes.js';
import { TestDeployment } from '../../bench/chaos/test-deployment.js';
import { describeWithBroker, range } from '../support/workflows.js';

test('ports for programs that are yet to start are all different, and below the ephemeral range', async () => {
  const ports = await Promise.all(range(300).map(() => freePort()));
  expect(new Set(ports).size).toBe(300);
  expect(Math.max(...ports)).toBeLessThan(32_768);
});

describeWithBroker('a cluster with a node down', () => {
  test('says why it makes no new stream', async () => {
    const deployment = new TestDeployment('cluster', false);
    let connection;
    try {
      const user = { user: 'me', password: 'mine', publish: ['>'], subscribe: ['>'] };
      const [url] = (await deployment.startBrokers([user])).split(',');
      await deployment.brokers[2].end('SIGTERM');
      connection = await connect({ servers: url, user: 'me', pass: 'mine' });
      const refusal = () =>
        new JetStream(connection, 0)
          .open(streamOf('new', 'shared'), 'replaceable')
          .catch(({ message }) => message);
      let message;
      await until('a leader answers', async () => /peers/.test((message = await refusal())));
      expect(message).toContain('A new stream needs three nodes of the cluster that are up');
    } finally {
      await connection?.close();
      await deployment.close();
    }
  });
});
