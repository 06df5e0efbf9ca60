import fc from 'fast-check';
import { NatsBus } from '../../aif/communication/bus/nats-bus.js';
import { frameInPlace, SlabAllocator } from '../../aif/communication/bus/slab-allocator.js';
import { brokerWith } from '../remote/support.js';
import { SEEDED } from '../support/files.js';
import { describeWithBroker } from '../support/workflows.js';

const size = fc.oneof(fc.integer({ min: 0, max: 9000 }), fc.integer({ min: 0, max: 300_000 }));
const filled = (bytes, at) => bytes.fill(Uint8Array.of(at, 13, 10));

/** `toEqual` is slow on large buffers, so it runs only to show a difference. */
function expectSameBytes(actual, expected) {
  if (!expected.equals(actual)) expect([...actual]).toEqual([...expected]);
}

test('messages are aligned, and no message or command writes over another', () => {
  const subject = fc.integer({ min: 1, max: 300 }).map((length) => 's'.repeat(length));
  fc.assert(
    fc.property(fc.array(fc.tuple(size, subject), { maxLength: 40, size: 'max' }), (messages) => {
      const slabs = new SlabAllocator();
      const allocated = messages.map(([size, subject], at) => {
        const bytes = filled(slabs.allocate(size), at);
        return { size, subject, bytes, frame: frameInPlace(subject, bytes) };
      });
      allocated.forEach(({ size, subject, bytes, frame }, at) => {
        const content = filled(Buffer.alloc(size), at);
        const command = Buffer.concat([
          Buffer.from(`PUB ${subject} ${size}\r\n`),
          content,
          Buffer.from('\r\n'),
        ]);
        expect(bytes.byteOffset % 8).toBe(0);
        expectSameBytes(bytes, content);
        if (frame) expectSameBytes(frame, command);
      });
    }),
    { ...SEEDED, numRuns: 30 },
  );
});

test('only the newest message is framed, and only once', () => {
  const slabs = new SlabAllocator();
  const [older, newest] = [slabs.allocate(5000), slabs.allocate(5000)];
  const tries = [older, Buffer.from(newest), newest, newest].map((bytes) => frameInPlace('a', bytes)?.length);
  expect(tries).toEqual([undefined, undefined, 'PUB a 5000\r\n'.length + 5002, undefined]);
});

describeWithBroker("the broker's bus", () => {
  test("sends a slab's message without the client's copy, in order with all others", async () => {
    const bus = await NatsBus.connect(await brokerWith(), { name: 'test' });
    const slabs = new SlabAllocator();
    const sent = [];
    const received = [];
    const subjects = ['a', 'again', 'long'.repeat(100)];
    for (const subject of subjects) bus.subscribe(subject, (bytes) => received.push([subject, bytes]));
    const send = (subject, bytes) => {
      sent.push([subject, Buffer.from(bytes)]);
      bus.publish(subject, bytes);
    };
    const publishedByClient = () => bus.connection.stats().outMsgs;
    try {
      send('a', filled(slabs.allocate(30_000), 0));
      expect(publishedByClient()).toBe(0);
      fc.sample(size, { ...SEEDED, numRuns: 60 }).forEach((size, at) => {
        const bytes = filled(slabs.allocate(size), at);
        send(subjects[at % 5 === 4 ? 2 : 0], bytes);
        send('again', bytes);
      });
      await bus.flush();
      expect(received.map(([subject]) => subject)).toEqual(sent.map(([subject]) => subject));
      sent.forEach(([, bytes], at) => expectSameBytes(received[at][1], bytes));
    } finally {
      await bus.close();
    }
  });
});
