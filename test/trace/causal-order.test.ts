import fc from 'fast-check';
import { inCausalOrder } from '../../aif/storage/trace/causal-order.js';
import { SEEDED } from '../support/files.js';

/** Message `sequence` of a sender, on the link of the sender's own number. */
const message = (sender, sequence, cause) => ({
  sender: String(sender),
  addressees: [{ link: sender, sequence }],
  cause: cause && { source: cause.addressees[0].link, sequence: cause.addressees[0].sequence },
});

/** Interleaves the senders' messages by `picks`, keeping each sender's order. */
function arrive(messages, picks) {
  const rest = [...messages];
  return messages.map((_, at) => {
    const { sender } = rest[(picks[at] ?? 0) % rest.length];
    return rest.splice(
      rest.findIndex((other) => other.sender === sender),
      1,
    )[0];
  });
}

const picks = fc.array(fc.nat(), { minLength: 40, maxLength: 40 });

test('however they arrive, inputs are put in the order in which they were answered, each before its answer', () =>
  fc.assert(
    fc.property(fc.array(fc.nat(2), { maxLength: 20 }), picks, (producers, order) => {
      const inputs = producers.map((producer, at) => message(producer, at));
      const answers = inputs.map((cause, at) => message(3, at, cause));
      const ordered = inCausalOrder(arrive([...inputs, ...answers], order));
      expect(ordered.filter(({ sender }) => sender !== '3')).toEqual(inputs);
      answers.forEach((answer, at) =>
        expect(ordered.indexOf(answer)).toBeGreaterThan(ordered.indexOf(inputs[at])),
      );
    }),
    SEEDED,
  ));

test("each sender's order is kept and nothing is lost, even where causes contradict each other", () =>
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(3), fc.nat(3), fc.nat(20)), { maxLength: 20 }), (rows) => {
      const arrived = rows.map(([sender, link, sequence], at) =>
        message(sender, at, message(link, sequence)),
      );
      const bySender = (messages) => messages.toSorted((a, b) => a.sender - b.sender);
      expect(bySender(inCausalOrder(arrived))).toEqual(bySender(arrived));
    }),
    SEEDED,
  ));
