// Runs the client against the gateway's session manager, with no sockets, on a clock that the test moves.
import { createRandom, LINK_PRESETS } from '../../netcode/index.js';
import { findTable, Origin } from '../../spg/game/messages/frame.js';
import { encodeClientPacket } from '../../spg/server/packets/client-packets.js';
import { join, play } from './stepped-client.js';
import {
  distanceBetween,
  operationsOf,
  positionIn,
  steppedServer,
  stepsOf,
  TICK_MS,
} from './stepped-server.js';

const LATE = { ...LINK_PRESETS.perfect, latencyMs: 100 };

function started(...options) {
  const server = steppedServer({ x: [4000, 5000] });
  const people = [];
  // One at a time, so that they get their players in this order.
  for (const each of options) {
    people.push(join(server, each));
    play(server, people, 10);
  }
  play(server, people, 90);
  return { server, people, person: people[0], run: (...args) => play(server, people, ...args) };
}

const weave = (person) => (at) => (person.stick = [Math.cos(at / 15), Math.sin(at / 15)]);
const missing = (frames) => frames.filter(({ inputs }) => inputs.origins[0] !== Origin.real).length;

test.each([
  [0, true, 0],
  [100, true, 0],
  [300, true, 0],
  [100, false, 60],
])(
  'at %i ms of latency, with clock synchronisation %s, %i of 60 inputs are missing',
  (latencyMs, clockSync, count) => {
    const { server, run } = started({ conditions: { ...LATE, latencyMs }, clockSync });
    run(120);
    expect(missing(server.frames.slice(-60))).toBe(count);
  },
);

test('prediction shows input at once, local lag after 100 ms, and neither after a round trip', () => {
  const ticksToMove = (switches) => {
    const { person, run } = started({ conditions: LATE, ...switches });
    person.stick = [1, 0];
    return run(30).findIndex((frame) => positionIn(frame, 0)[0] > 4000);
  };
  const [atOnce, lagged, unpredicted] = [{}, { localLag: true }, { prediction: false }].map(ticksToMove);
  expect(atOnce).toBeLessThanOrEqual(1);
  expect(lagged - atOnce).toBeGreaterThanOrEqual(5);
  expect(lagged - atOnce).toBeLessThanOrEqual(7);
  expect(unpredicted).toBeGreaterThan(12);
});

test('the predicted player is where the server later has them, and their shot shows at once', () => {
  const { server, person, run } = started({ conditions: LATE });
  const seen = run(120, weave(person)).map((frame) => positionIn(frame, 0));
  person.fires = 1;
  expect(findTable(run(1)[0], 'shot').ids).toHaveLength(1);
  run(20);
  const path = server.frames.map((frame) => positionIn(frame, 0));
  // It is shown between two ticks, so it lies on the path: going by way of it is no detour.
  const detour = (position) =>
    Math.min(
      ...stepsOf(path).map(
        (step, at) => distanceBetween(path[at], position) + distanceBetween(position, path[at + 1]) - step,
      ),
    );
  expect(Math.max(...seen.map(detour))).toBeLessThan(0.01);
});

test('under jitter the others move evenly with interpolation, and jerk without', () => {
  const jerk = (switches) => {
    const { people, run } = started({ conditions: { ...LATE, jitterMs: 40 }, ...switches }, {});
    people[1].stick = [0, 1];
    const steps = stepsOf(run(300).map((frame) => positionIn(frame, 1))).slice(120);
    return Math.max(...steps.map((step) => Math.abs(step - 4)));
  };
  expect(jerk({})).toBeLessThan(0.5);
  expect(jerk({ interpolation: false, convergence: 'snap' })).toBeGreaterThan(3);
});

test.each([
  [0, 0],
  [1, 4],
  [2, 4],
])('with no states, dead reckoning of order %i moves the others %i a tick', (order, speed) => {
  const { server, people, run } = started({ order }, {});
  people[1].stick = [0, 1];
  run(90);
  people[0].down.cut(300, server.nowMs);
  expect(stepsOf(run(15).map((frame) => positionIn(frame, 1))).slice(5)).toEqual(
    Array(9).fill(expect.closeTo(speed, 1)),
  );
});

test('after a gap in which the player turned, convergence hides the jump, and the trails show the three paths', () => {
  const [snap, straight, hermite] = ['snap', 'line', 'hermite'].map((convergence) => {
    const { server, person, run } = started({ conditions: LATE, convergence });
    person.stick = [1, 0];
    run(60);
    person.up.cut(300, server.nowMs);
    person.stick = [0, 1];
    person.down.cut(400, server.nowMs);
    const longest = Math.max(...stepsOf(run(60).map((frame) => positionIn(frame, 0))));
    return { longest, gapTrails: person.client.gapTrails };
  });
  expect(snap.longest).toBeGreaterThan(40);
  expect(straight.longest).toBeLessThan(15);
  expect(hermite.longest).toBeLessThan(20);
  const [{ standIn, server, deadReckoning, truth }] = snap.gapTrails.trails;
  // Repeating "right" and extrapolating it agree, and the truth has gone down.
  expect(standIn).toBe('twin');
  expect(distanceBetween(server[0], deadReckoning[0])).toBeLessThan(0.1);
  expect(truth[0][1]).toBeGreaterThan(4020);
  expect(snap.gapTrails.errors.twin.server).toBeGreaterThan(20 * snap.gapTrails.errors.twin.ticks);
});

test.each([
  [true, Origin.twinInput],
  [false, Origin.repeated],
])('with the twin %s, a gap has the origin %i, and only for that player', (twin, origin) => {
  const { server, people, run } = started({ twin }, {});
  for (const { up } of people) up.cut(300, server.nowMs);
  run(15);
  expect([...server.frames.at(-1).inputs.origins]).toEqual([origin, Origin.twinInput]);
});

test('redundancy covers single losses, and deltas save bytes', () => {
  const [all, none] = [true, false].map((isOn) => {
    const { server, person, run } = started({
      conditions: { ...LATE, lossRatio: 0.1 },
      redundancy: isOn,
      deltas: isOn,
    });
    run(300, weave(person));
    return { missing: missing(server.frames.slice(-240)), bytes: person.down.bytes };
  });
  expect(all.missing).toBe(0);
  expect(none.missing).toBeGreaterThan(10);
  expect(all.bytes).toBeLessThan(none.bytes / 2);
});

test('no link, switch or reconnection makes an honest client break a rule', () => {
  const conditions = { ...LINK_PRESETS.poor };
  const { server, person, run } = started({ conditions });
  const random = createRandom(3);
  run(1500, (at) => {
    weave(person)(at);
    if (at % 100 > 0) return;
    conditions.latencyMs = 300 * random();
    for (const name of ['clockSync', 'localLag', 'redundancy', 'prediction'])
      person.techniques[name] = random() < 0.7;
    if (at % 500 === 0) for (const link of [person.up, person.down]) link.cut(4000, server.nowMs);
  });
  expect([server.offences, server.dropped, person.connection.isLive(server.nowMs)]).toEqual([[], [], true]);
});

test('each hit rumbles once, also for a person who joins a match that had nobody', () => {
  const server = steppedServer();
  play(server, [], 30);
  const people = [join(server), join(server)];
  people[0].fires = 1;
  play(server, people, 70);
  const hits = operationsOf(server.frames, 'rumble').length;
  expect(hits).toBeGreaterThan(1);
  expect(people.map(({ received }) => received.filter(([kind]) => kind === 134).length)).toEqual([0, hits]);
});

describe('player slots', () => {
  test('a wrong token and a full match are refused, with the reason', () => {
    const { people } = started({ token: 'guess' }, {}, {}, {});
    expect(people.map(({ connection }) => connection.goodbye?.reason ?? connection.admission.player)).toEqual(
      [expect.stringContaining('The token is wrong'), 0, 1, 'The match is full.'],
    );
  });

  test("a player's own token brings them back, and sends their other client away", () => {
    const { server, people, run } = started({}, { name: 'Bo' });
    people.push(join(server, { token: people[1].connection.admission.token, name: 'Bo' }));
    people[2].stick = [1, 0];
    run(60);
    expect([
      people[1].connection.goodbye.reason,
      people[2].connection.admission.player,
      server.offences,
    ]).toEqual(['You have joined from somewhere else.', 1, []]);
    expect(positionIn(server.frames.at(-1), 1)[0]).toBeGreaterThan(5100);
  });

  test('a slot is freed at once when its person leaves, and after ten seconds when they fall silent', () => {
    const { server, people } = started({ name: 'Al' }, { name: 'Bo' });
    people[0].connection.leave();
    const heldAfter = (ticks) => play(server, [], ticks) && server.sessions.people().map(({ name }) => name);
    expect([heldAfter(9900 / TICK_MS), heldAfter(12)]).toEqual([['Bo'], []]);
    expect(server.logs.slice(-2)).toEqual(['Al left', 'Bo fell silent']);
  });

  test('a kicked player is told, and their slot stays closed', () => {
    const { server, people, run } = started({}, {});
    server.sessions.kick(0);
    people.push(join(server, { token: people[0].connection.admission.token }), join(server));
    run(2);
    expect([0, 2, 3].map((at) => people[at].connection.goodbye.reason)).toEqual([
      ...Array(2).fill('You were removed from this match.'),
      'The match is full.',
    ]);
  });

  describe('a kick for the play of', () => {
    /** Player 0 is Al's for two seconds, and then Bo's for `ticks`. The evidence covers all of that time. */
    function kickAfterHandOver(ticks) {
      const { server, people, run } = started({ name: 'Al' }, {});
      run(120);
      people[0].connection.leave();
      run(2);
      people.push(join(server, { name: 'Bo' }));
      run(ticks);
      expect(people[2].connection.admission.player).toBe(0);
      server.sessions.kick(0, { fromTick: 0, toTick: server.frames.at(-1).tick });
      people[1].connection.leave();
      run(2);
      people.push(join(server, { token: people[2].connection.admission.token }), join(server));
      run(2);
      return people
        .slice(2)
        .map(({ connection }) => connection.goodbye?.cause ?? connection.admission.player);
    }

    test('the person before bans no newcomer, who gets another player', () =>
      expect(kickAfterHandOver(10)).toEqual(['token', 'token', 1]));

    test('the present person bans their token', () =>
      expect(kickAfterHandOver(120)).toEqual(['kicked', 'kicked', 1]));
  });

  test.each([
    ['before', -60, 'kicked'],
    ['after', 10, 'token'],
  ])('a person who has left answers for evidence from %s that: %i ticks, %s', (_, offset, cause) => {
    const { server, people, run } = started({});
    run(100);
    people[0].connection.leave();
    const fromTick = server.frames.at(-1).tick + offset;
    run(100);
    server.sessions.kick(0, { fromTick, toTick: fromTick + 70 });
    people.push(join(server, { token: people[0].connection.admission.token }));
    run(2);
    expect(people[1].connection.goodbye.cause).toBe(cause);
  });

  test('a name is one short line', () =>
    expect([
      ...started({ name: ` a\n\u001b[2J\u202eb${'c'.repeat(50)}` }, {}).person.connection.names.values(),
    ]).toEqual([`a [2J b${'c'.repeat(25)}`, 'Player 2']));
});

describe('a client cannot', () => {
  const lastInput = ({ sessions }, { sent }) =>
    sent.map((packet) => sessions.decode(packet)).findLast(({ kind }) => kind === 'input');

  test("use another's packet, or send without its key", () => {
    const { server, people } = started({}, {});
    server.sessions.drainInput();
    const stolen = lastInput(server, people[0]);
    server.sessions.receive(people[1].transport, stolen);
    server.sessions.receive(people[0].transport, { ...stolen, key: new Uint8Array(8) });
    expect([server.sessions.drainInput(), server.dropped]).toEqual([
      [],
      Array(2).fill('its sender has not joined'),
    ]);
  });

  test('exceed its rate limit', () => {
    const { server, person } = started({});
    const packet = encodeClientPacket(lastInput(server, person));
    for (let count = 0; count < 5000; count++) person.up.send(packet, server.nowMs);
    expect(server.sessions.drainInput().length).toBeLessThanOrEqual(750);
    expect(server.dropped.at(-1)).toBe('player 0 sends over 250 a second');
  });

  test('be judged further back than it can have seen', () => {
    const { server, person } = started({});
    const input = lastInput(server, person);
    const granted = (changes) => {
      server.sessions.receive(person.transport, { ...input, ...changes });
      return server.sessions.people()[0].lagTicks;
    };
    const measured = input.firstTick + input.tickCount - 1 - input.ackTick + 3;
    expect([{ lagTicks: 10 }, { lagTicks: 29 }, { lagTicks: 200, ackTick: -120 }].map(granted)).toEqual([
      10,
      measured,
      30,
    ]);
  });
});
