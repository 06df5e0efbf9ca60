import fc from 'fast-check';
import { packagePath } from '../../aif/platform/paths.js';
import { openResource } from '../../aif/sdk/tools.js';
import { createRandom } from '../../netcode/random.js';
import { distance } from '../../netcode/vectors.js';
import { TwinReceiver, TwinSender } from '../../spg/predictor/index.js';
import { PacketFraming } from '../../spg/twin/sending/packet.js';
import { describeCoding } from '../../spg/twin/sending/settings.js';
import { InlineTwin } from '../../spg/twin/twin.js';
import { SEEDED } from '../support/files.js';
import { driveGame, hopGame } from '../support/synthetic-games.js';

const THRESHOLD = 0.5;
const game = driveGame({ matches: 1, ticks: 300, seed: 5 });
let twin;
beforeAll(async () => {
  twin = await InlineTwin.open(
    await openResource(packagePath('test/fixtures/released/v1/forecast')),
    game.layout,
  );
});
afterAll(() => twin.close());

/** A game's rows by tick, as a sender takes them, with the position where it is whole. */
function ticksOf({ rows, columns, layout }) {
  const axes = Object.keys(layout.state).filter((name) => layout.state[name].kind === 'position');
  const byTick = new Map();
  for (const { player, tick, cells } of rows) {
    const values = Object.fromEntries(columns.map((name, at) => [name, cells[at]]));
    const pick = (part) => Object.fromEntries(Object.keys(part).map((name) => [name, values[name]]));
    const position = axes.map((name) => values[name]);
    const row = {
      player,
      inputs: pick(layout.inputs),
      state: pick(layout.state),
      position: position.includes(undefined) ? undefined : position,
    };
    byTick.set(tick, [...(byTick.get(tick) ?? []), row]);
  }
  return byTick;
}

/** Plays a game through a link, which gives the delays of a packet's copies. It returns what was seen at every row. */
function play(sender, receiver, { link = () => [0], played = game } = {}) {
  const seen = [];
  const newestSent = new Map();
  const newestReceived = new Map();
  let inFlight = [];
  for (const [tick, rows] of ticksOf(played)) {
    const packets = sender.offer(tick, rows);
    for (const { player, packet } of packets) {
      newestSent.set(player, tick);
      inFlight.push(...link(tick).map((delay) => ({ player, packet, tick, dueTick: tick + delay })));
    }
    for (const each of inFlight.filter(({ dueTick }) => dueTick <= tick)) {
      const isNewest = each.tick > (newestReceived.get(each.player) ?? -1);
      expect(receiver.receive(each.player, each.packet, tick)).toEqual({
        outcome: isNewest ? 'accepted' : 'stale',
        tick: each.tick,
      });
      if (isNewest) newestReceived.set(each.player, each.tick);
    }
    inFlight = inFlight.filter(({ dueTick }) => dueTick > tick);
    for (const { player, position } of rows.filter((row) => row.position)) {
      const shown = receiver.position(player, tick);
      seen.push({
        player,
        tick,
        shown,
        error: shown ? distance(shown, position) : Infinity,
        sentTick: newestSent.get(player),
        hasNewest: newestSent.get(player) === newestReceived.get(player),
        packet: packets.find((each) => each.player === player)?.packet,
      });
    }
  }
  return seen;
}

const worst = (seen) => Math.max(...seen.map(({ error }) => error));
const at = (x, extra = {}) => [{ player: 'ann', state: { x, y: 0, z: 0, ...extra } }];

describe.each(['path', 'window'])('the %s form', (form) => {
  const connect = (options = {}, receiversTwin = twin, sendersTwin = twin) => {
    const sender = new TwinSender(sendersTwin, { threshold: THRESHOLD, form, ...options });
    const settings = JSON.parse(JSON.stringify(sender.settings));
    return [sender, new TwinReceiver(settings, form === 'window' ? receiversTwin : undefined)];
  };
  let clean, sent;
  beforeAll(() => {
    clean = play(...connect());
    sent = clean.filter(({ packet }) => packet);
  });
  const anySent = () => fc.nat(sent.length - 1).map((index) => sent[index]);

  test('keeps the receiver within the threshold, through a teleport and empty cells, and skips most rows', () => {
    expect(worst(clean)).toBeLessThanOrEqual(THRESHOLD);
    expect(sent.length).toBeLessThan(clean.length / 2);
  });

  test('sends only when the receiver would be too far off, or a heartbeat has passed', () => {
    const [, receiver] = connect();
    const rows = ticksOf(game);
    const lastTicks = new Map();
    for (const { player, tick, packet } of sent) {
      const { position } = rows.get(tick).find((row) => row.player === player);
      if (tick - lastTicks.get(player) < 30)
        expect(distance(receiver.position(player, tick), position)).toBeGreaterThan(THRESHOLD);
      receiver.receive(player, packet, tick);
      lastTicks.set(player, tick);
    }
    expect(lastTicks.size).toBe(3);
  });

  test('shows just what it would have shown once the newest packet is in, whatever was lost, repeated or reordered', () => {
    const random = createRandom(1);
    const delays = () =>
      Array.from({ length: Math.floor(3 * random()) }, () => Math.floor(25 * random() ** 3));
    const seen = play(...connect(), { link: delays });
    const mended = seen.filter(({ hasNewest }) => hasNewest);
    expect(mended.length).toBeGreaterThan(seen.length / 4);
    expect(worst(seen)).toBeGreaterThan(THRESHOLD);
    expect(mended.map(({ shown }) => shown)).toEqual(
      clean.filter((_, row) => seen[row].hasNewest).map(({ shown }) => shown),
    );
  });

  test('mends an outage within a heartbeat, even for a player who gives no cause to send', () => {
    const link = (tick) => (tick < 100 ? [] : [0]);
    const seen = play(...connect({ threshold: 1000, heartbeatTicks: 20 }), { link });
    expect(seen.filter(({ tick, sentTick }) => tick - sentTick >= 20)).toEqual([]);
    expect(seen.filter(({ tick, hasNewest }) => tick >= 120 && !hasNewest)).toEqual([]);
  });

  test("lets no error build up when the ends' floats differ", () => {
    const random = createRandom(2);
    const perturbed = {
      format: twin.format,
      version: twin.version,
      scenes: (points, query) => twin.scenes(points, query),
      predict(scenes) {
        const answer = twin.predict(scenes);
        for (const { values } of answer.columns)
          values.forEach((value, index) => (values[index] = value * (1 + 1e-4 * (random() - 0.5))));
        return answer;
      },
    };
    const seen = play(...connect({}, perturbed));
    const differences = seen.map(({ shown }, row) => distance(shown, clean[row].shown));
    // A path is at most 60 units long, and the path form does not run the receiver's twin at all.
    expect(Math.max(...differences)).toBeLessThanOrEqual(form === 'path' ? 0 : 60 * 1e-4);
    expect(differences.some((difference) => difference > 0)).toBe(form === 'window');
    expect(worst(play(...connect({}, twin, perturbed)))).toBeLessThanOrEqual(THRESHOLD + 60 * 1e-4);
  });

  test('refuses a packet that is cut short, padded or damaged, and goes on showing the last good one', () => {
    fc.assert(
      fc.property(
        anySent(),
        fc.nat(),
        fc.integer({ min: 1, max: 255 }),
        ({ packet, tick, shown }, place, flip) => {
          const [, receiver] = connect();
          receiver.receive('ann', packet, tick);
          const damaged = packet.map((byte, index) => (index === place % packet.length ? byte ^ flip : byte));
          for (const bad of [packet.slice(0, place % packet.length), Uint8Array.of(...packet, flip), damaged])
            expect(receiver.receive('ann', bad, tick).outcome).toBe('refused');
          expect(receiver.position('ann', tick)).toEqual(shown);
        },
      ),
      { ...SEEDED, numRuns: 100 },
    );
  });

  test('refuses any body under a right checksum, or else shows a finite position', () => {
    const [{ settings }] = connect();
    const framing = new PacketFraming(describeCoding(settings));
    const outcomes = new Set();
    fc.assert(
      fc.property(
        anySent(),
        fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 }),
        ({ packet }, edits) => {
          const body = packet.slice(2, -2);
          for (const [place, byte] of edits) body[place % body.length] = byte;
          const receiver = new TwinReceiver(settings, twin);
          const edited = framing.write(7, (writer) => body.forEach((byte) => writer.bits(byte, 8)));
          const { outcome } = receiver.receive('ann', edited, 7);
          outcomes.add(outcome);
          expect(receiver.position('ann', 20)?.every(Number.isFinite)).toBe(
            outcome === 'accepted' ? true : undefined,
          );
        },
      ),
      SEEDED,
    );
    expect(outcomes).toEqual(new Set(['accepted', 'refused']));
  });

  test('carries any position at any tick, to within half a quantum', () => {
    const coordinate = fc.double({ min: -1e9, max: 1e9, noNaN: true });
    fc.assert(
      fc.property(
        fc.integer(),
        fc.array(coordinate, { minLength: 1, maxLength: 5 }),
        fc.integer({ min: -1000, max: 3000 }),
        (start, xs, delay) => {
          const [sender, receiver] = connect();
          xs.forEach((x, step) => {
            const tick = start + step;
            sender.resend();
            const [{ packet }] = sender.offer(tick, at(x, { speed: x, gear: `unseen ${x}` }));
            expect(receiver.receive('ann', packet, tick + delay)).toEqual({ outcome: 'accepted', tick });
            expect(Math.abs(receiver.position('ann', tick)[0] - x)).toBeLessThan(
              0.5001 * sender.settings.quantum,
            );
          });
        },
      ),
      { ...SEEDED, numRuns: 50 },
    );
  });

  test('refuses a packet of other settings, of another version, or so old that its tick has wrapped', () => {
    const { packet, tick } = sent[0];
    expect(connect({ quantum: 0.1 })[1].receive('ann', packet, tick).reason).toMatch('other settings');
    const [, receiver] = connect();
    expect(receiver.receive('ann', packet, tick + 4096).outcome).toBe('refused');
    expect(receiver.receive('ann', packet.with(0, packet[0] + 16), tick).reason).toMatch('has version 2');
  });

  test('works with no model, on a game with a row at every tick', () => {
    const played = hopGame({ matches: 1, ticks: 150 });
    const bare = new InlineTwin({ layout: played.layout });
    expect(worst(play(...connect({}, bare, bare), { played }))).toBeLessThanOrEqual(THRESHOLD);
  });
});

describe('a sender and a receiver', () => {
  const connect = () => {
    const sender = new TwinSender(twin, { threshold: THRESHOLD });
    return [sender, new TwinReceiver(sender.settings)];
  };

  test('read a packet of version 1 as it was written', () => {
    const receiver = new TwinReceiver({
      version: 1,
      form: 'path',
      threshold: 1,
      heartbeatTicks: 30,
      quantum: 0.25,
      origin: [100],
      growth: 0,
      isSmooth: false,
      snapShare: 0,
      knots: [2, 4],
    });
    expect(receiver.receive('ann', Uint8Array.of(0x13, 0x88, 0xc9, 0xc9, 0xd8, 0x9e, 0x72), 5000)).toEqual({
      outcome: 'accepted',
      tick: 5000,
    });
    const shown = [0, 1, 2, 2.5, 4, 10, 60, 1000].map((gap) => receiver.position('ann', 5000 + gap)[0]);
    expect(shown).toEqual([101, 101.5, 102, 102.125, 102.5, 104, 116.5, 116.5]);
  });

  test('do not let an update from far in the future shut out the true ones', () => {
    const [sender, receiver] = connect();
    receiver.receive('ann', connect()[0].offer(900, at(50))[0].packet, 0);
    expect(receiver.receive('ann', sender.offer(1, at(3))[0].packet, 1).outcome).toBe('accepted');
    expect(receiver.position('ann', 1)).toEqual([3, 0, 0]);
  });

  test('send nothing for a position that is empty or absurd, and recover at the next row', () => {
    const errors = [];
    const [{ settings }, receiver] = connect();
    const sender = new TwinSender(twin, settings, { onError: (error) => errors.push(error) });
    expect([NaN, null, Infinity, 1e30].flatMap((x, tick) => sender.offer(tick, at(x)))).toEqual([]);
    expect(errors).toHaveLength(1);
    receiver.receive('ann', sender.offer(5, at(3))[0].packet, 5);
    expect(receiver.position('ann', 5)).toEqual([3, 0, 0]);
  });

  test.each([
    ['an absent axis', { state: { x: 1, y: 2 } }, [[0, 'no number for z.']]],
    ['an axis that is always null', { state: { x: 1, y: 2, z: null } }, [[59, 'no number for z.']]],
    ['columns outside "state"', { inputs: {}, x: 1, y: 2, z: 3 }, [[59, 'no number for x, y, z.']]],
    ['an absurd position', { state: { x: 1e30, y: 0, z: 0 } }, [[0, 'cannot hold the position']]],
    ['an unknown position', { state: { x: null, y: NaN, z: null } }, []],
  ])('send nothing for %s, and say why once if it is a fault', (_, row, expected) => {
    const errors = [];
    let tick = 0;
    const onError = ({ message }) => errors.push([tick, message]);
    const sender = new TwinSender(twin, { threshold: 1 }, { onError });
    const players = new Set();
    for (; tick < 200; tick++)
      for (const { player } of sender.offer(tick, [...at(0), { player: 'bob', ...row }])) players.add(player);
    expect([...players]).toEqual(['ann']);
    expect(errors).toEqual(expected.map(([when, text]) => [when, expect.stringContaining(text)]));
  });

  test('take a packet as a buffer or any view of one, and name any other type', () => {
    const [{ packet }] = connect()[0].offer(0, at(3));
    const { buffer } = Uint8Array.of(9, ...packet, 9);
    const receive = (given) => connect()[1].receive('ann', given, 0);
    const views = [DataView, Int8Array].map((View) => new View(buffer, 1, packet.length));
    for (const given of [buffer.slice(1, -1), Buffer.from(packet), ...views])
      expect(receive(given).outcome).toBe('accepted');
    const others = { String: 'abc', Array: [...packet], Blob: new Blob([packet]), Undefined: undefined };
    for (const [type, given] of Object.entries(others))
      expect(receive(given)).toEqual({
        outcome: 'refused',
        reason: expect.stringContaining(`type is ${type}.`),
      });
  });

  test('take 7 and "7" as one player, and give an id back as it came', () => {
    const [sender, receiver] = connect();
    const offer = (tick, player) => sender.offer(tick, [{ ...at(0)[0], player }]);
    const [{ player, packet }] = offer(0, 7);
    expect([player, offer(1, '7')]).toEqual([7, []]);
    sender.resend(7);
    expect(offer(2, '7')).toHaveLength(1);
    sender.leave(7);
    expect(offer(3, '7')).toHaveLength(1);
    receiver.receive(7, packet, 0);
    expect(receiver.receive('7', packet, 0).outcome).toBe('stale');
    expect(receiver.position(7, 0)).toEqual([0, 0, 0]);
    receiver.leave(7);
    expect(receiver.position('7', 0)).toBeUndefined();
  });

  test.each([
    ['options: is undefined. Give at least a threshold', () => new TwinSender(twin)],
    ['twin: give what loadTwin returns', () => new TwinSender({ threshold: 1 })],
    ['settings: is text', () => new TwinReceiver(JSON.stringify(connect()[0].settings))],
    ['settings: is undefined', () => new TwinReceiver()],
    ['has no "inputs" and no "state"', () => connect()[0].offer(0, [{ player: 'a', x: 1 }])],
    ['rows: is an object', () => connect()[0].offer(0, at(0)[0])],
    ['the bigint 7. Give a 64-bit id as text', () => connect()[0].offer(0, [{ player: 7n, state: {} }])],
    ['tick: is undefined', () => connect()[1].position('ann')],
  ])('explain a wrong call: %s', (message, call) => expect(call).toThrow(message));

  test('start afresh for a player who has left, or on request', () => {
    const sender = new TwinSender(twin, { threshold: 100 });
    const count = (tick) => sender.offer(tick, [...at(0), ...at(1)]).length;
    expect([count(0), count(1)]).toEqual([1, 0]);
    sender.leave('ann');
    expect([count(2), count(3)]).toEqual([1, 0]);
    sender.resend('ann');
    expect([count(4), count(5)]).toEqual([1, 0]);
    expect(() => count(4)).toThrow('If ticks start over');

    const [other, receiver] = connect();
    receiver.receive('ann', other.offer(0, at(0))[0].packet, 0);
    receiver.leave('ann');
    expect(receiver.position('ann', 0)).toBeUndefined();
  });

  test.each([
    [{ threshold: 0 }, 'threshold: is 0'],
    [{ threshold: undefined }, 'threshold: is undefined'],
    [{ heartbeatTicks: 0.5 }, 'heartbeatTicks: is 0.5'],
    [{ quantum: 2 }, 'rounding alone can exceed the threshold'],
    [{ origin: [0, 0] }, 'Give 3 numbers'],
    [{ knots: [4, 2] }, 'knots: is [4,2]'],
    [{ version: 2 }, 'reads version 1'],
    [{ form: 'rows' }, 'Give "path" or "window"'],
    [{ heartbeat: 3 }, 'heartbeat: the path form has no such setting'],
    [{ form: 'window', columns: [{ name: 'mana', step: 1 }] }, '"mana" cannot be sent'],
    [{ form: 'window', model: 'other' }, 'Give both ends the same model'],
  ])('refuse the options %j', (options, message) => {
    expect(() => new TwinSender(twin, { threshold: 1, ...options })).toThrow(message);
  });

  test('refuse a column that the game lacks, and take none of that call', () => {
    const [sender] = connect();
    expect(() => sender.offer(0, [...at(1), { player: 'bob', state: { X: 1 } }])).toThrow(
      'state: the layout has no column "X"',
    );
    expect(() => sender.offer(0, at(1, { steer: 1 }))).toThrow('"steer" belongs in "inputs"');
    expect(sender.offer(0, at(1))).toHaveLength(1);
  });

  test.each(['', 'far', [5]])('refuse %j as a position', (x) => {
    const [sender] = connect();
    expect(() => sender.offer(0, at(1, { x }))).toThrow(/^state\.x: is .* Give a number/);
  });

  test('need a twin at both ends for the window form', () => {
    const { settings } = new TwinSender(twin, { threshold: 1, form: 'window' });
    expect(() => new TwinReceiver(settings)).toThrow('needs a twin');
  });
});
