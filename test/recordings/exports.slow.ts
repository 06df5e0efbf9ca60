import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { angleOfQuaternion } from '../../spg/recordings/mapping/quaternion.js';
import { parseVector } from '../../spg/recordings/mapping/vector-cell.js';
import { folderWith, SEEDED } from '../support/files.js';
import { aif } from '../support/processes.js';
import { byPlayer, closeTo, csvOf, draftAndRead, POSITION, readAll, trackNames, walk } from './support.js';

const ROWS = walk();
const X = byPlayer(ROWS, 'x');
const time = ({ tick }) => tick / 20;
const id = ({ player }) => 100 + player;
const name = ({ player }) => ['ann', 'bob', 'cy'][player];
const halfAngleParts = ({ yaw }) => [Math.sin(yaw / 2).toFixed(6), Math.cos(yaw / 2).toFixed(6)];

describe('the player and the match', () => {
  test.each([
    [{ name, peer_id: id }, { player: 'peer_id' }],
    [{ player: name, PlayerID: id }, { player: 'PlayerID' }],
    [{ id: ({ tick, player }) => tick * 3 + player, username: name }, { player: 'username' }],
    [{ car_id: () => 4, driver: name }, { player: 'driver' }],
    [{ sessionId: ({ player }) => `s${player}` }, { player: 'sessionId' }],
    [
      { session_id: () => 'f00', user: name },
      { match: 'session_id', player: 'user' },
    ],
    [{ Spieler: name }, { player: 'Spieler' }],
    [{ steam_id: ({ player }) => (player === 2 ? '' : 70 + player), name }, { player: 'name' }],
  ])('are found among any names %#', async (keys, expected) => {
    const { mapping, layout, tracks } = await draftAndRead(csvOf(ROWS, { time, ...keys, ...POSITION }));
    expect([mapping, Object.keys(layout.state)]).toEqual([
      { ...expected, time: 'time', timeUnit: 's' },
      ['x', 'z'],
    ]);
    expect(tracks.map(({ x }) => x)).toEqual(X);
  });

  test('are found by behaviour where matches run at once, or players follow one another', async () => {
    const keys = { Partie: ({ player }) => 'ab'[player >> 1], Spieler: ({ player }) => player % 2 };
    const atOnce = await draftAndRead(csvOf(walk({ players: 4 }), { time, ...keys, ...POSITION }));
    expect(trackNames(atOnce.tracks)).toEqual(['a 0', 'a 1', 'b 0', 'b 1']);
    const inTurn = await draftAndRead(
      csvOf(
        ROWS.toSorted((a, b) => a.player - b.player),
        { time, wer: name, ...POSITION },
      ),
    );
    expect(trackNames(inTurn.tracks)).toEqual(['log ann', 'log bob', 'log cy']);
  });

  test("are not taken from a weapon's slot, and not made up for players who have no id", async () => {
    const one = ROWS.filter(({ player }) => player === 0);
    expect(
      trackNames(
        (await draftAndRead(csvOf(one, { time, slot: ({ tick }) => (tick >> 5) % 3, ...POSITION }))).tracks,
      ),
    ).toEqual(['1 log']);
    const apart = ({ tick, player }) => tick / 20 + player / 60;
    await expect(draftAndRead(csvOf(ROWS, { time: apart, ...POSITION }))).rejects.toThrow(
      'several players by turns',
    );
  });

  test('a round divides the match of each file', async () => {
    const log = csvOf(ROWS, {
      time,
      round: ({ tick }) => (tick < 99 ? 1 : 2),
      player: () => 'ann',
      ...POSITION,
    }).split('\n');
    const ann = log.filter((_, at) => at === 0 || at % 3 === 1).join('\n');
    expect(trackNames((await draftAndRead({ 'a.csv': ann, 'b.csv': ann })).tracks)).toEqual([
      'a/1 ann',
      'a/2 ann',
      'b/1 ann',
      'b/2 ann',
    ]);
  });

  test.each([
    [
      ['ann.csv', 'bob.csv', 'cy.csv'],
      ['1 ann', '1 bob', '1 cy'],
    ],
    [
      ['m1/ann.csv', 'm1/bob.csv', 'm2/ann.csv'],
      ['m1 ann', 'm1 bob', 'm2 ann'],
    ],
    [
      ['ann/race1.csv', 'bob/race1.csv', 'ann/race2.csv'],
      ['race1 ann', 'race1 bob', 'race2 ann'],
    ],
    [
      ['m1/ann/log.csv', 'm1/bob/log.csv', 'm2/ann/log.csv'],
      ['m1 ann', 'm1 bob', 'm2 ann'],
    ],
    [
      ['match_1_player_4.csv', 'match_1_player_5.csv', 'match_2_player_4.csv'],
      ['match_1 4', 'match_1 5', 'match_2 4'],
    ],
  ])('are in the paths %j', async (paths, expected) => {
    const files = paths.map((path, at) => [
      path,
      csvOf(
        ROWS.filter(({ player }) => player === at),
        { time, ...POSITION },
      ),
    ]);
    const { tracks } = await draftAndRead(Object.fromEntries(files));
    expect([trackNames(tracks), tracks.map(({ x }) => x)]).toEqual([expected, X]);
  });

  test('files that are named after their one player are one match', async () => {
    const files = [0, 1].map((at) => [
      `peer_${100 + at}.csv`,
      csvOf(
        ROWS.filter(({ player }) => player === at),
        { time, peer: id, ...POSITION },
      ),
    ]);
    expect(trackNames((await draftAndRead(Object.fromEntries(files))).tracks)).toEqual(['1 100', '1 101']);
  });

  test('no id is a feature, but what is played may be given as one', async () => {
    const ids = {
      entity_id: ({ player }) => player + 5,
      nick: name,
      konto: ({ player }) => 7_656_119_800_000_000 + player,
      server_id: () => 3,
    };
    const kinds = { weapon_id: ({ tick }) => tick >> 7, team_id: ({ player }) => player % 2 };
    const { layout } = await draftAndRead(
      csvOf(ROWS, { time, player_id: id, ...ids, ...POSITION, ...kinds }),
    );
    expect(Object.keys(layout.state)).toEqual(['x', 'z', 'weapon_id', 'team_id']);
  });
});

describe('vectors', () => {
  test('are read as any engine prints them', () => {
    const forms = [
      (parts) => `(${parts.join(', ')})`,
      (parts) => `[${parts.join(',')}]`,
      (parts) => `Vector3(${parts.join(', ')})`,
      (parts) => `<${parts.join('; ')}>`,
      (parts) => parts.join(' '),
      (parts) => `(${parts.map((part) => String(part).replace('.', ',')).join(', ')})`,
      ([x, y, z]) => `X=${x} Y=${y} Z=${z}`,
      ([x, y, z]) => JSON.stringify({ x, y, z }),
    ];
    const part = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
    const check = (parts, form) => expect(parseVector(form(parts))).toEqual(parts);
    fc.assert(fc.property(fc.tuple(part, part, part), fc.constantFrom(...forms), check), SEEDED);
    expect(['run fast', '12', '', '(a, b)'].map(parseVector)).toEqual(Array(4).fill(undefined));
  });

  test('a quaternion gives back the yaw, pitch and roll that made it', () => {
    const multiply = ([ax, ay, az, aw], [bx, by, bz, bw]) => [
      aw * bx + ax * bw + ay * bz - az * by,
      aw * by - ax * bz + ay * bw + az * bx,
      aw * bz + ax * by - ay * bx + az * bw,
      aw * bw - ax * bx - ay * by - az * bz,
    ];
    const turn = (axis, angle) =>
      [0, 0, 0, Math.cos(angle / 2)].with('xyz'.indexOf(axis), Math.sin(angle / 2));
    const within = (max) => fc.double({ min: -max, max: max, noNaN: true });
    const check = (angles, axes, scale) => {
      const parts = angles
        .map((angle, at) => turn(axes[at], angle))
        .reduce(multiply)
        .map((part) => part * scale);
      expect([
        ['yaw', 'pitch', 'roll'].map((angle) => angleOfQuaternion(parts, { angle, up: axes[0] })),
      ]).toEqual(closeTo([angles], 4));
    };
    fc.assert(
      fc.property(
        fc.tuple(within(3), within(1.5), within(3)),
        fc.constantFrom('yxz', 'zyx'),
        fc.constantFrom(1, -2),
        check,
      ),
      SEEDED,
    );
  });

  test.each([
    ['rotation_yaw', { rotation: (row) => `(0, ${halfAngleParts(row)[0]}, 0, ${halfAngleParts(row)[1]})` }],
    ['rotation_yaw', { rotation: (row) => `[${halfAngleParts(row)[1]} 0 0 ${halfAngleParts(row)[0]}]` }],
    [
      'q_yaw',
      { qw: (row) => halfAngleParts(row)[1], qx: () => 0, qy: () => 0, qz: (row) => halfAngleParts(row)[0] },
    ],
    ['rotation_y', { rotation: ({ yaw }) => `(0, ${yaw}, 0)` }],
    ['Rotation_yaw', { Rotation: ({ yaw }) => `P=0.0 Y=${yaw} R=0.0` }],
  ])('a rotation is the one angle %s, with or without quotes: form %#', async (angle, rotation) => {
    for (const quote of [true, false]) {
      const columns = { time, peer_id: id, position: ({ x, z }) => `(${x}, 0, ${z})`, ...rotation };
      const { layout, tracks } = await draftAndRead(csvOf(ROWS, columns, { quote }));
      const position = { kind: 'position' };
      expect(layout.state).toEqual({
        position_x: position,
        position_y: position,
        position_z: position,
        [angle]: { kind: 'angle', period: 2 * Math.PI, engine: 'physics' },
      });
      expect([tracks.map((track) => track.position_x), tracks.map((track) => track[angle])]).toEqual([
        X,
        closeTo(byPlayer(ROWS, 'yaw'), 4),
      ]);
    }
  });
});

describe('JSON Lines and Parquet', () => {
  const linesOf = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
  const playerFields = (row) => ({ pos: { x: row.x, z: row.z }, input: { steer: row.steer } });
  const perRow = ROWS.map((row) => ({
    t: time(row),
    player: { id: id(row), name: name(row) },
    ...playerFields(row),
  }));
  const perTick = (players) =>
    byPlayer(ROWS, 'tick')[0].map((tick) => ({
      t: tick / 20,
      players: players(ROWS.slice(tick * 3, tick * 3 + 3)),
    }));
  const parquet = (codec) => {
    const column = (name, type, of) => ({ name, type, data: ROWS.map(of) });
    const columnData = [
      column('ts', 'TIMESTAMP', ({ tick }) => new Date(1.7e12 + tick * 50)),
      column('player_id', 'INT64', (row) => BigInt(id(row))),
      column('pos', 'JSON', (row) => playerFields(row).pos),
      column('input.steer', 'DOUBLE', ({ steer }) => steer),
    ];
    return new Uint8Array(
      parquetWriteBuffer({ columnData, rowGroupSize: 400, codec, compressors: { GZIP: gzipSync } }),
    );
  };

  test.each([
    ['log.jsonl', linesOf(perRow)],
    ['log.ndjson.gz', gzipSync(linesOf(perRow))],
    ['server.log', linesOf(perRow)],
    ['log.json', `[\n${perRow.map((record) => JSON.stringify(record)).join(',\n')}\n]`],
    ['lists.jsonl', linesOf(perTick((rows) => rows.map((row) => ({ id: id(row), ...playerFields(row) }))))],
    [
      'keyed.jsonl',
      linesOf(perTick((rows) => Object.fromEntries(rows.map((row) => [id(row), playerFields(row)])))),
    ],
    ['snappy.parquet', parquet('SNAPPY')],
    ['gzip.parquet', parquet('GZIP')],
  ])('%s gives the same play', async (file, content) => {
    const { layout, tracks, warnings } = await draftAndRead({ [file]: content });
    expect([layout.tickRate, Object.keys(layout.inputs), Object.keys(layout.state), warnings]).toEqual([
      20,
      ['input.steer'],
      ['pos.x', 'pos.z'],
      [],
    ]);
    expect(tracks.map((track) => [track.player, track['pos.x']])).toEqual(
      X.map((x, at) => [String(100 + at), x]),
    );
  });

  test('large ids stay apart, a late key is read, and events and glitches are set aside', async () => {
    const line = ({ tick, player, x, z }) =>
      `{"t":${tick / 20},"steam_id":7656119800000000${player},"pos":[${tick === 7 ? '-Infinity' : x},${z}]${tick > 500 ? ',"ammo":3,"cheat":"aim"' : ''}}\n`;
    const { layout, tracks, setAside } = await draftAndRead({
      'log.jsonl': `{"map":"dust"}\n${walk({ ticks: 600 }).map(line).join('')}`,
    });
    expect(tracks.map(({ player, ammo }) => [player, ammo.at(-1)])).toEqual(
      [0, 1, 2].map((at) => [`7656119800000000${at}`, 3]),
    );
    expect([layout.label, setAside.map(({ kind, count }) => `${count} ${kind}`)]).toEqual([
      'cheat',
      ['1 noKey', '3 notFinite'],
    ]);
  });

  test.each([
    [
      'log.jsonl',
      linesOf(perRow).replace('\n', '\n{"t":\n'),
      'log.jsonl: line 2: is not a whole JSON object',
    ],
    ['log.parquet', parquet('SNAPPY').subarray(0, 5000), 'log.parquet: cannot be read as Parquet'],
    ['log.xlsx', 'PK', /holds no files to read[^]*log.xlsx: set aside/],
  ])('a bad %s is refused, with its location', (file, content, message) =>
    expect(draftAndRead({ [file]: content })).rejects.toThrow(message),
  );
});

describe('a wide file', () => {
  const wide = (header) =>
    [
      header,
      ...X[0].map((_, tick) => [
        tick / 20,
        ...ROWS.slice(tick * 3, tick * 3 + 3).flatMap(({ x, z }) => [x, z]),
      ]),
    ].join('\n');

  test.each([
    ['time,p1_x,p1_y,p2_x,p2_y,ball_x,ball_y', ['p1', 'p2']],
    ['time,x1,y1,x2,y2,x3,y3', ['1', '2', '3']],
    ['time,away_7_x,away_7_y,home_7_x,home_7_y,ball_x,ball_y', ['away_7', 'home_7']],
    ['time,ann.x,ann.y,bob.x,bob.y,cy.x,cy.y', ['ann', 'bob', 'cy']],
    [',Blue,,Blue,,,\n,7,,9,,,\nTime [s],Player7,,Player9,,Ball,', ['Player7', 'Player9']],
  ])('with the header %j has a row for each player', async (header, players) => {
    const { tracks, layout } = await draftAndRead(wide(header));
    expect(tracks.map(({ player, x }) => [player, x])).toEqual(players.map((player, at) => [player, X[at]]));
    expect(Object.keys(layout.state).filter((column) => layout.state[column].kind === 'position')).toEqual([
      'x',
      'y',
    ]);
  });
});

test('a wide file may have vectors, and a ball that every player sees', async () => {
  const one = ROWS.filter(({ player }) => player === 0);
  const vectors = await draftAndRead(
    csvOf(one, { time, p1_pos: ({ x, z }) => `(${x}, ${z})`, p2_pos: ({ x, z }) => `(${z}, ${x})` }),
  );
  expect([Object.keys(vectors.layout.state), vectors.tracks[1].pos_y]).toEqual([['pos_x', 'pos_y'], X[0]]);
  const lines = one.map((row) => [time(row), row.x, row.z, row.z, row.x, row.x + 1, row.z + 1]);
  const { tracks } = await draftAndRead(['Time,Player1,,Player2,,Ball,', ...lines].join('\n'));
  expect(tracks.map(({ Ball_x }) => Ball_x)).toEqual(Array(2).fill(X[0].map((x) => x + 1)));
});

test('a copied recording.json reads another day, and its layout reads plain files', async () => {
  const columns = { time, peer_id: id, position: ({ x, z }) => `(${x}, ${z})` };
  const { folder, layout } = await draftAndRead(csvOf(ROWS, columns));
  const plain = csvOf(ROWS, {
    player: name,
    tick: ({ tick }) => tick,
    position_x: POSITION.x,
    position_y: POSITION.z,
  });
  const written = readFileSync(join(folder, 'recording.json'), 'utf8');
  const folders = [
    folderWith({ 'recording.json': written, 'a.csv': csvOf(ROWS, columns) }),
    folderWith({ 'recording.json': layout, 'a.csv': plain }),
  ];
  for (const other of folders)
    expect((await readAll(other)).tracks.map(({ position_x }) => position_x)).toEqual(X);
  expect([JSON.parse(written).version, layout.version, layout.mapping]).toEqual([2, 1, undefined]);
});

test("a Godot server's log goes from init to a report, and is left unchanged", async () => {
  const columns = {
    time: ({ tick }) => (3.2 + tick / 20).toFixed(3),
    peer_id: ({ player }) => 1_284_731_092 + player,
    position: ({ x, z }) => `(${x}, 0.5, ${z})`,
    rotation: (row) => `(0, ${halfAngleParts(row)[0]}, 0, ${halfAngleParts(row)[1]})`,
  };
  const log = csvOf(walk({ players: 6, ticks: 900 }), columns).slice(0, -20);
  const train = folderWith({ 'server.csv': log });
  const test = folderWith();
  const out = folderWith();
  writeFileSync(join(test, 'server.csv'), csvOf(walk({ seed: 2 }), columns));
  const model = ['--model', join(out, 'model')];
  const commands = [
    ['recording', 'init', train],
    ['recording', 'init', test],
    ['train', train, ...model, '--samples', '2000'],
    ['evaluate', test, ...model, '--report', join(out, 'report.html')],
    ['predict', test, ...model, '--ahead', '6'],
  ];
  let result;
  for (const command of commands) {
    result = await aif(command);
    expect(result).toMatchObject({ status: 0 });
  }
  expect(result.stdout).toMatch(
    /^match,player,tick,ahead,position_x,position_y,position_z\nserver,1284731092,64,6,/,
  );
  expect(readFileSync(join(out, 'report.html'), 'utf8')).toContain('<svg');
  expect(readFileSync(join(train, 'server.csv'), 'utf8')).toBe(log);
});
