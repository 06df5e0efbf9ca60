// The invariants that the chaos test checks at the end of each round.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { connectTo } from '../../aif/communication/bus/nats-connection.js';
import { Subjects } from '../../aif/communication/bus/subjects.js';
import { type AimReport, type KeyValueStore, readTrace } from '../../aif/index.js';
import { messageOf } from '../../aif/platform/errors.js';
import { packagePath } from '../../aif/platform/paths.js';
import { FileStore } from '../../aif/storage/file-store.js';
import { JetStream } from '../../aif/storage/jetstream/jetstream.js';
import { streamOf } from '../../aif/storage/jetstream/stream-names.js';
import { StreamStore } from '../../aif/storage/jetstream/stream-store.js';
import { InvariantViolation } from './processes.js';
import { RUN_NAME, type TestDeployment } from './test-deployment.js';

type EntryOf = (n: number) => { key: string; value: Buffer };
type EventLog = Pick<TestDeployment, 'loggedEvents'>;

/** The AIM that feeds each reader. */
const PRODUCERS = { Adder: 'Source', Writer: 'Adder', Sink: 'Writer', Sampler: 'Source' };

/**
 * Checks that every message that was sent was either handled by its reader or counted in the reader's `dropped`.
 * After a restart `dropped` may be too high, since it goes by the last heartbeat, so it is only an upper bound.
 */
export function checkPorts(
  deployment: EventLog,
  aims: Pick<AimReport, 'name' | 'dropped'>[],
): Record<'messages' | 'lostOnBlock' | 'lostOnDrop', number> {
  const seen = (aim: string): Set<number> =>
    new Set(deployment.loggedEvents(aim, aim === 'Source' ? 'sent' : 'got').map(([n]) => n!));
  const counts = { messages: 0, lostOnBlock: 0, lostOnDrop: 0 };
  for (const [reader, producer] of Object.entries(PRODUCERS)) {
    const sent = seen(producer);
    const received = seen(reader);
    const lost = [...sent].filter((n) => !received.has(n));
    const { dropped } = aims.find(({ name }) => name === reader)!;
    if (lost.length > dropped)
      throw new InvariantViolation(
        'uncounted loss',
        `${reader} missed ${lost.length} messages (${lost.slice(-20).join()}), and counted ${dropped}`,
      );
    counts.messages += sent.size;
    counts[reader === 'Sampler' ? 'lostOnDrop' : 'lostOnBlock'] += lost.length;
  }
  // Unless the Adder has lost a message, the sum that comes with n is 1 + 2 + ... + n.
  const wrong = deployment.loggedEvents('Sink', 'got').find(([n, sum]) => sum !== (n! * (n! + 1)) / 2);
  if (wrong && aims.find(({ name }) => name === 'Adder')!.dropped === 0)
    throw new InvariantViolation(
      'uncounted loss',
      `the sum up to ${wrong[0]} is ${wrong[1]}, although the Adder counted no loss`,
    );
  return counts;
}

/**
 * Checks that each acknowledged write is intact. A key that is overwritten must hold its last acknowledged value,
 * or a later one.
 */
export async function checkWrites(deployment: EventLog, store: Pick<KeyValueStore, 'get'>): Promise<number> {
  const { entryOf } = (await import(
    pathToFileURL(packagePath('bench/chaos/workflow/event-log.mjs')).href
  )) as {
    entryOf: EntryOf;
  };
  const stored = deployment.loggedEvents('Writer', 'stored').map(([n]) => n!);
  for (const [key, last] of new Map(stored.map((n) => [entryOf(n).key, n]))) {
    const value = Buffer.from((await store.get(key)) ?? []);
    const n = parseInt(value.toString('latin1', 0, 12));
    if (!(n >= last && entryOf(n).key === key && value.equals(entryOf(n).value)))
      throw new InvariantViolation(
        'lost write',
        `"${key}" was acknowledged for ${last}, and holds ${value.length} bytes for ${n}`,
      );
  }
  return stored.length;
}

export async function checkStorage(deployment: TestDeployment): Promise<number> {
  if (deployment.mode === 'local')
    return checkWrites(deployment, new FileStore(deployment.home, 'Chaos', 'Writer'));
  const connection = await connectTo(deployment.address, {
    name: 'chaos',
    inbox: new Subjects(RUN_NAME).inbox(),
    waiting: {},
  });
  try {
    const jetStream = new JetStream(connection, 60_000);
    return await checkWrites(
      deployment,
      new StreamStore(jetStream, await jetStream.open(streamOf(RUN_NAME, 'values', 'Writer'), 'replaceable')),
    );
  } finally {
    await connection.close();
  }
}

/**
 * Checks that each controller's trace can be read up to where it was killed, and holds the Source's numbers in
 * order.
 */
export async function checkTraces({ folder }: TestDeployment): Promise<number> {
  const files = readdirSync(folder).filter((name) => name.endsWith('.mcap'));
  for (const file of files) {
    let last = 0;
    try {
      for await (const { value } of readTrace(join(folder, file), {
        onCutOff: () => {},
        filter: ({ aim }) => aim === 'Source',
      })) {
        const { n } = value as { n: number };
        if (!(n > last)) throw new Error(`${file}: ${n} follows ${last}`);
        last = n;
      }
    } catch (error) {
      throw new InvariantViolation('corrupt file', messageOf(error));
    }
  }
  return files.length;
}
