import { execFileSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { connect } from 'nats';
import { decodeEnvelope } from '../aif/communication/links/envelope.js';
import { findNatsServer, HOW_TO_GET_BROKER } from '../aif/control/broker/broker.js';
import { ChildProcesses } from '../aif/execution/launchers/child-processes.js';
import { runWorkflow } from '../aif/index.js';
import type { ShardsSummary } from '../spg/sync/shards/scorer.js';
import type { Traffic } from '../spg/sync/shards/wire.generated.js';
import type { Settings } from './run-commands.js';

export interface BrokerCounts {
  summary: ShardsSummary;
  /** What the broker gave a subscriber to all of the servers' subjects, with each envelope taken off. */
  published: Traffic;
  /** By the broker's count for each of the servers' subscriptions. */
  deliveredMessages: number;
  /** All that the broker took in and gave out in the run, the runtime's own messages included. */
  in: Traffic;
  out: Traffic;
}

interface Subscriptions {
  subscriptions_list: { subject: string; msgs: number }[];
}

const EVERY_SERVER = 'aif.*.*.ToServers.>';

/** It blocks, so that a run in this process cannot close its subscriptions meanwhile. */
function fetchJsonSync<T>(url: string): T {
  const script = 'fetch(process.argv[1]).then((answer) => answer.text()).then(console.log)';
  return JSON.parse(
    execFileSync(process.execPath, ['-e', script, url], { encoding: 'utf8', maxBuffer: 2 ** 28 }),
  ) as T;
}

async function startMonitoredBroker(children: ChildProcesses): Promise<{ url: string; monitor: string }> {
  const executable = findNatsServer();
  if (!executable) throw new Error(`there is no nats-server. ${HOW_TO_GET_BROKER}`);
  const { process: broker } = children.spawn(executable, ['-a', '127.0.0.1', '-p', '-1', '-m', '-1']);
  let log = '';
  for await (const line of createInterface({ input: broker.stderr })) {
    log += `${line}\n`;
    if (line.includes('Server is ready')) break;
  }
  broker.stderr.resume();
  const [client, http] = [/client connections on (\S+)/, /http monitor on (\S+)/].map(
    (form) => form.exec(log)?.[1],
  );
  if (!client || !http) throw new Error(`${executable} did not start: ${log}`);
  return { url: `nats://${client}`, monitor: `http://${http}` };
}

/** Runs the shards workflow on a broker of its own, and reads that broker's monitoring. */
export async function countAtBroker(set: Settings): Promise<BrokerCounts> {
  const children = new ChildProcesses();
  try {
    const { url, monitor } = await startMonitoredBroker(children);
    const tap = await connect({ servers: url });
    const published = { messages: 0, bytes: 0 };
    let [tappedBytes, deliveredMessages] = [0, 0];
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
