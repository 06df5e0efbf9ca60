import fc from 'fast-check';
import { column } from '../../../spg/game/messages/frame.js';
import { PacketError, Reader, unlessMalformed, Writer } from '../../../spg/server/packets/bytes.js';
import { decodeDelta, encodeDelta } from '../../../spg/server/packets/delta.js';
import { varint } from '../../../spg/server/packets/fields.js';
import { encodeBundle, readBundle } from '../../../spg/sync/lockstep/browser/relay.js';
import { checksumOf, hexOf, NO_CHECKSUM } from '../../../spg/sync/lockstep/desync/checksum.js';
import { firstDifference } from '../../../spg/sync/lockstep/desync/difference.js';
import { decodeInputs, encodeInputs } from '../../../spg/sync/lockstep/input-codec.js';
import { decodePacket, encodePacket } from '../../../spg/sync/lockstep/packets.js';
import { LockstepSimulation } from '../../../spg/sync/lockstep/simulation.js';
import { parseFaults } from '../../../spg/sync/lockstep/workflow/faults.js';
import { SEEDED } from '../../support/files.js';
import { matchOf } from './in-memory-match.js';
import { inMemoryMatch, TOPOLOGIES } from './support.js';

const match = matchOf({ game: 'arena' });
const { state } = new LockstepSimulation(match).latest;

/** A sample of each kind of packet that real matches send. */
const samples = [];
beforeAll(() => {
  const seen = new Set();
  const intercept = (from, to, bytes, { match: { settings } }) => {
    const kind = [settings.topology, ...Object.keys(decodePacket(bytes).parts)].join();
    if (!seen.has(kind)) samples.push({ topology: settings.topology, to, bytes });
    seen.add(kind);
    return bytes;
  };
  for (const topology of TOPOLOGIES)
    inMemoryMatch({
      topology,
      players: 3,
      ticks: 400,
      faults: 'edit:1@20,kill:host@100-300',
      intercept,
    }).finish();
});

const mangled = fc
  .tuple(fc.nat(), fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 }))
  .map(([which, changes]) => {
    const sample = samples[which % samples.length];
    const bytes = sample.bytes.slice();
    for (const [at, byte] of changes) bytes[at % Math.min(60, bytes.length)] = byte;
    return { ...sample, bytes };
  });

test('every kind of packet is read as it was written', () => {
  const parts = new Set(samples.flatMap(({ bytes }) => Object.keys(decodePacket(bytes).parts)));
  expect([...parts].sort().join()).toBe('ack,ask,charge,finding,order,ruling,seeking,share,snapshot');
  for (const { bytes } of samples) expect(encodePacket(decodePacket(bytes))).toEqual(bytes);
});

test('a varint of any size is read as it was written', () => {
  fc.assert(
    fc.property(fc.maxSafeNat(), fc.nat(48), (large, shift) => {
      const value = Math.floor(large / 2 ** (4 + shift));
      const writer = new Writer();
      varint.write(writer, value);
      expect(varint.read(new Reader(writer.finish()))).toBe(value);
    }),
    SEEDED,
  );
});

test('no bytes make a node throw', () => {
  fc.assert(
    fc.property(mangled, ({ topology, to, bytes }) => {
      const sim = inMemoryMatch({ topology, players: 3, ticks: 400 });
      for (let period = 0; period < 20; period++) {
        if (period === 16) sim.nodes.get(to).deliver(bytes, sim.nowMs, 'real');
        sim.step();
      }
    }),
    { ...SEEDED, numRuns: 300 },
  );
  fc.assert(
    fc.property(
      fc.uint8Array(),
      (bytes) => void unlessMalformed(() => decodePacket(Uint8Array.of(1, ...bytes))),
    ),
    SEEDED,
  );
  expect(() => decodePacket(Uint8Array.of(2))).toThrow('it has version 2, not 1');
});

test('an input comes out as the nearest legal one', () => {
  fc.assert(
    fc.property(fc.float(), fc.constantFrom(0, 1, -1), fc.float(), (x, y, fire) => {
      const [{ values }] = decodeInputs(encodeInputs([{ origin: 0, values: [x, y, fire] }]), match.specs, 1);
      expect(values.map((value) => value + 0)).toEqual([
        Math.max(-1, Math.min(1, x || 0)),
        y,
        fire >= 0.5 ? 1 : 0,
      ]);
    }),
    SEEDED,
  );
});

test('a small snapshot cannot ask for a huge state', () => {
  const ids = Uint32Array.from({ length: 1000 }, (_, id) => id);
  const columns = Array.from({ length: 50 }, (_, at) => ({ name: `c${at}`, values: new Float32Array(1000) }));
  const bytes = encodeDelta({ ...state, objects: [{ name: 'zeros', ids, columns }] });
  expect(() => decodeDelta(bytes, 0, undefined, 40_000)).toThrow(PacketError);
});

test('a person speaks for their own seat alone, and never as a host', () => {
  const packet = decodePacket(samples.find(({ bytes }) => decodePacket(bytes).parts.order).bytes);
  const read = (change) => () =>
    readBundle(
      encodeBundle([{ to: 0, bytes: encodePacket({ ...packet, from: 2, parts: {}, ...change }) }]),
      2,
      1000,
    );
  expect(read({})()).toHaveLength(1);
  expect(read({ from: 254 })).toThrow('player 2 speaks for 254');
  expect(read({ life: 5000 })).toThrow('in the future');
  expect(read({ parts: packet.parts })).toThrow('never hosts');

  const finding = { restores: 0, frames: 9, field: 'actors[2].x', found: '1', expected: '0' };
  const seeking = { term: 1000, have: 0, canHost: false };
  expect(read({ parts: { finding, seeking } })()).toHaveLength(1);
  expect(read({ parts: { seeking: { ...seeking, term: 2 ** 49 - 1 } } })).toThrow('term has not begun');
  for (const change of [{ frames: 2 ** 32 }, { restores: 2 ** 32 }])
    expect(read({ vote: { ...packet.vote, ...change } })).toThrow('out of bounds');
  for (const change of [{ frames: 2 ** 32 }, { field: '\x1b[2J' }, { found: '9'.repeat(2000) }])
    expect(read({ parts: { finding: { ...finding, ...change } } })).toThrow('out of bounds');
});

test('a change of any one value changes the checksum, and is the difference that is named', () => {
  const sum = (frame) => hexOf(checksumOf(frame, NO_CHECKSUM));
  fc.assert(
    fc.property(
      fc.constantFrom(...state.actors.columns.map(({ name }) => name)),
      fc.nat(3),
      fc.float(),
      (name, id, value) => {
        const changed = structuredClone(state);
        fc.pre(!Object.is(column(state.actors, name)[id], value));
        column(changed.actors, name)[id] = value;
        expect(sum(changed)).not.toBe(sum(state));
        expect(firstDifference(changed, state).field).toBe(`actors[${id}].${name}`);
      },
    ),
    SEEDED,
  );
  const withNaN = (bits) => {
    const frame = structuredClone(state);
    new Uint32Array(column(frame.actors, 'x').buffer)[0] = bits;
    return frame;
  };
  expect(sum(withNaN(0x7fc00000))).toBe(sum(withNaN(0xffc00001)));
  expect(firstDifference({ ...state, objects: [] }, state)).toEqual({
    field: 'table 1',
    found: 'none',
    expected: 'shot',
  });
});

test('faults may be written with spaces, in any case, and with either separator', () => {
  expect(parseFaults(' Kill : HOST @ 10 - 20;;late:3@5,\r\n', match)).toEqual([
    { kind: 'kill', who: 'host', fromTick: 10, toTick: 20 },
    { kind: 'kill', who: 3, fromTick: -Infinity, toTick: 5 },
  ]);
});

test.each([
  ['kill', 'write KIND:WHO@TICK'],
  ['kil:1@5', 'Did you mean "kill"?'],
  ['kill:4@5', 'name a peer from 0 to 3'],
  ['kill:bob@5', 'name a peer from 0 to 3'],
  ['cut:server@5', 'a client-host match has no server'],
  ['cut:1@9-5', 'ends before it begins'],
  ['edit:1@5-9', 'happens at one tick'],
  ['kill:1@1200', 'only 1200 ticks'],
])('the fault %s is refused', (text, cause) => {
  expect(() => parseFaults(`cut:0@1,${text}`, match)).toThrow(`faults: "${text}": `);
  expect(() => parseFaults(text, match)).toThrow(cause);
});
