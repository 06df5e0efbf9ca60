// Checks the traffic that the shards workflow reports against the broker's own counts: published messages against a
// subscriber to all the servers' subjects, and delivered ones against /subsz. The totals come from /varz.
import { execFileSync } from 'node:child_process';
import { connect } from '@nats-io/transport-node';
import { decodeEnvelope } from '../aif/communication/links/envelope.js';
import { ChildProcesses } from '../aif/execution/launchers/child-processes.js';
import { runWorkflow } from '../aif/index.js';
import type { ShardsSummary } from '../spg/sync/shards/scorer.js';
import type { Traffic } from '../spg/sync/shards/wire.generated.js';
import type { Settings } from './run-commands.js';
import { startBroker } from './start-broker.js';

export interface BrokerCounts {
  summary: ShardsSummary;
  /** What a subscriber to all the servers' subjects received, without the runtime's envelopes. */
  published: Traffic;
  /** The sum of the broker's counts for the servers' subscriptions. */
  deliveredMessages: number;
  /** Everything that the broker received and sent in the run, including the runtime's own messages. */
  in: Traffic;
  out: Traffic;
}

interface Subscriptions {
  subscriptions_list: { subject: string; msgs: number }[];
}

const EVERY_SERVER = 'aif.*.*.ToServers.>';

/**
 * This blocks the event loop, so that the run in this process cannot close its subscriptions before they are
 * counted.
 */
function fetchJsonSync<T>(url: string): T {
  const script = 'fetch(process.argv[1]).then((answer) => answer.text()).then(console.log)';
  return JSON.parse(
    execFileSync(process.execPath, ['-e', script, url], { encoding: 'utf8', maxBuffer: 2 ** 28 }),
  ) as T;
}

async function startMonitoredBroker(children: ChildProcesses): Promise<{ url: string; monitor: string }> {
  const { url, log } = await startBroker(children, '--http_port', '-1');
  const address = /http monitor on (\S+)/.exec(log)?.[1];
  if (!address) throw new Error(`the broker has no monitor: ${log}`);
  return { url, monitor: `http://${address}` };
}

/** Runs the shards workflow on a broker of its own, and reads that broker's monitoring. */
export async function countAtBroker(set: Settings): Promise<BrokerCounts> {
  const children = new ChildProcesses();
  try {
    const { url, monitor } = await startMonitoredBroker(children);
    const tap = await connect({ servers: url });
    const published = { messages: 0, bytes: 0 };
    let tappedBytes = 0;
    let deliveredMessages = 0;
    tap.subscribe(EVERY_SERVER, {
      callback(_error, { data }) {
        published.messages++;
        published.bytes += decodeEnvelope(new Uint8Array(data)).payload.length;
        tappedBytes += data.length;
      },
    });
    await tap.flush();
    const onOutput = (): void => {
      const { subscriptions_list: all } = fetchJsonSync<Subscriptions>(
        `${monitor}/subsz?subs=1&limit=1000000`,
      );
      const ofServers = all.filter(
        ({ subject }) => subject.includes('.ToServers.') && subject !== EVERY_SERVER,
      );
      deliveredMessages = ofServers.reduce((sum, { msgs }) => sum + msgs, 0);
    };
    const { outputs, error } = await runWorkflow('shards', { bus: url, set, onOutput }).finally(() =>
      tap.drain(),
    );
    if (error) throw new Error(error.message);
    const totals = fetchJsonSync<Record<`${'in' | 'out'}_${'msgs' | 'bytes'}`, number>>(`${monitor}/varz`);
    return {
      summary: outputs['Summary'] as ShardsSummary,
      published,
      deliveredMessages,
      in: { messages: totals.in_msgs, bytes: totals.in_bytes },
      out: { messages: totals.out_msgs - published.messages, bytes: totals.out_bytes - tappedBytes },
    };
  } finally {
    await children.close();
  }
}
