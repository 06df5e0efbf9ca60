import fc from 'fast-check';
import { NatsBus } from '../../aif/communication/bus/nats-bus.js';
import { SlabAllocator } from '../../aif/communication/bus/slab-allocator.js';
import { brokerWith } from '../remote/support.js';
import { SEEDED } from '../support/files.js';
import { describeWithBroker } from '../support/workflows.js';

const size = fc.oneof(fc.integer({ min: 0, max: 9000 }), fc.integer({ min: 0, max: 300_000 }));
const filled = (bytes, at) => bytes.fill(Uint8Array.of(at, 13, 10));

/** `toEqual` is slow on large buffers, so it runs only to show a difference. */
function expectSameBytes(actual, expected) {
  if (!expected.equals(actual)) expect([...actual]).toEqual([...expected]);
}

test('messages are aligned, and none writes over another', () => {
  fc.assert(
    fc.property(fc.array(size, { maxLength: 40, size: 'max' }), (sizes) => {
      const slabs = new SlabAllocator();
      const allocated = sizes.map((size, at) => filled(slabs.allocate(size), at));
      allocated.forEach((bytes, at) => {
        expect(bytes.byteOffset % 8).toBe(0);
        expectSameBytes(bytes, filled(Buffer.alloc(sizes[at]), at));
      });
    }),
    { ...SEEDED, numRuns: 30 },
  );
});

describeWithBroker("the broker's bus", () => {
  test('delivers messages of every size whole and in order', async () => {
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
    try {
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
