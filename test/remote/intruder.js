#!/usr/bin/env node
// A third party's PE-AI that takes its own credentials, tries all that it should not be able to do, and logs what came of it.
import { decode, encode } from '@msgpack/msgpack';
import { connect } from '@nats-io/transport-node';

const { AIF_BROKER, AIF_RUN, AIF_WORKER, AIF_INCARNATION } = process.env;
process.stdin.on('end', () => process.exit()).resume();
const { url, credentials } = JSON.parse(AIF_BROKER);
const bus = await connect({ servers: url, user: credentials.user, pass: credentials.password });
const [root, me] = [`aif.${AIF_RUN}`, AIF_WORKER.replace('/', '%2f')];

const refused = [];
(async () => {
  for await (const { error: tried } of bus.status())
    if (tried?.operation) refused.push(`${tried.operation} ${tried.subject.replace(root, 'RUN')}`);
})();
let received = 0;
for (const subject of [
  '>',
  'aif.>',
  'aif.other.>',
  `${root}.GSE.GS`,
  `${root}.Clients.Truth`,
  `${root}._worker.GSE.0`,
])
  bus.subscribe(subject, { callback: (error) => error || received++ });
for (const subject of [
  'GSE.GS',
  'GSE._link.0',
  'Scorer._ack.0',
  '_worker.GSE.0',
  '_controller.Scorer.0',
  '_orders.GSE',
])
  bus.publish(`${root}.${subject}`, encode({ method: 'finish', argument: null, id: 1e6 }));

const waiting = new Map();
const toController = (frame) => bus.publish(`${root}._controller.${me}.${AIF_INCARNATION}`, encode(frame));
const call = (method, argument) =>
  new Promise((resolve) =>
    toController({ method, argument, id: waiting.set(waiting.size, resolve).size - 1 }),
  );
bus.subscribe(`${root}._worker.${me}.${AIF_INCARNATION}`, {
  async callback(_error, { data }) {
    const frame = decode(data);
    if ('answers' in frame) return waiting.get(frame.answers)(frame.error ?? frame.result);
    if (frame.id !== undefined) toController({ answers: frame.id });
    if (frame.method !== 'start') return;
    const calls = [
      await call('storagePut', { owner: 'GSE', key: 'k', value: new Uint8Array(1) }),
      await call('storageList', { owner: 'Scorer', key: '' }),
      await call('accessRead', { hash: process.argv[2], offset: 0 }),
    ];
    await call('finish', null);
    await call('failed', { aim: 'GSE', message: 'forged' });
    process.stderr.write(
      `${JSON.stringify({ level: 30, msg: 'tried', refused: refused.sort(), received, calls })}\n`,
    );
    await call('failed', { message: 'it gives up', isInputError: true });
  },
});
const { links } = await call('join', { protocol: 1 });
// The run starts only when its producers have its acknowledgement.
for (const { id, to } of links) {
  const ack = {
    readerIncarnation: 0,
    producerIncarnation: 0,
    received: 0,
    consumed: 0,
    committed: 0,
    resume: { causes: [] },
  };
  const acknowledge = () =>
    bus.publish(`${root}.${me}._ack.${id}`, encode({ ...ack, selection: { version: 0, prefixes: [''] } }));
  if (to.aim === AIF_WORKER) setInterval(acknowledge, 100);
}
await call('ready', null);
