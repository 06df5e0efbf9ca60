// What a faulty page may send, and the others must survive.
import { decodeDelta, encodeDelta } from '../../../spg/server/packets/delta.js';
import { decodePacket, encodePacket } from '../../../spg/sync/lockstep/packets.js';
import { progressOfVote } from '../../../spg/sync/lockstep/workflow/progress.js';
import { finishInSync, inMemoryMatch } from './support.js';

/** Changes the parts of the packets of peer 2. */
const changing = (change) => (from, _to, bytes, sim) => {
  const packet = decodePacket(bytes);
  if (from === 2) change(packet.parts, sim);
  return encodePacket(packet);
};

test('with no host, a peer that claims a gap in its inputs cannot hand the others its state', () => {
  const intercept = changing(({ share }, { period }) => {
    if (share && period >= 50 && period < 55) share.runs[0].first += 1000;
  });
  const sim = inMemoryMatch({ topology: 'hostless', players: 3, ticks: 200, faults: 'edit:2@60', intercept });
  const { peers, desyncs } = finishInSync(sim);
  expect(peers.map(({ snapshots }) => snapshots)).toEqual([0, 0, 0]);
  expect(desyncs).toMatchObject([{ peer: 2 }]);
});

test('a snapshot that the game cannot play is dropped', () => {
  const reasons = new Set();
  const sim = inMemoryMatch({
    topology: 'client-host',
    players: 3,
    ticks: 200,
    faults: 'edit:1@60',
    optionsOf: () => ({ onMalformed: (_from, why) => reasons.add(why) }),
    intercept(_from, _to, bytes, { period }) {
      const packet = decodePacket(bytes);
      const { snapshot } = packet.parts;
      if (snapshot && period < 80)
        snapshot.state = encodeDelta({ ...decodeDelta(snapshot.state, 0), objects: [] });
      return encodePacket(packet);
    },
  });
  expect(finishInSync(sim).desyncs).toMatchObject([{ peer: 1, isRestored: true }]);
  expect([...reasons]).toEqual([expect.stringMatching(/^its snapshot cannot be played: .*no table/)]);
});

test('one acknowledgement far ahead does not free the host for good', () => {
  const intercept = changing(({ ack }) => void (ack && (ack.grant = 1e9)));
  const sim = inMemoryMatch({ players: 3, network: 'good', faults: 'cut:1@100,cut:2@100', intercept });
  expect(sim.playUntil(300).played(0)).toBeLessThan(100);
});

test("a page's claim of progress neither ends the match nor gives its hash", () => {
  const sim = inMemoryMatch({ players: 2, logicRate: 5, ticks: 2400 }).playUntil(60);
  const vote = { frames: sim.match.frames, checksum: { high: 1, low: 1 } };
  sim.scorer.receive(progressOfVote(1, vote, 0), sim.nowMs);
  expect(sim.scorer.summary(sim.nowMs).frames).toBeLessThan(10);
  finishInSync(sim);
});
