import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { createRandom, shuffled } from '../../netcode/random.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { folderWith, SEEDED } from '../support/files.js';
import { driveGame, hopGame } from '../support/synthetic-games.js';

const LAYOUT = {
  tickRate: 60,
  label: 'cheat',
  inputs: { jump: { kind: 'digital' } },
  state: { x: { kind: 'position' }, move: { kind: 'category' } },
};
const HEADER = 'player,tick,jump,x,move,cheat';
const CLEAN = `${HEADER}\nzoé,-1,0,40.5,run,\nzoé,1,1,,1,\nbob,0,0,-2,,bot\nbob,1,0,0,0.5,\n`;

/** Every match, with the warnings. A string or a buffer is the one file m.csv. */
async function read(files, layout = LAYOUT, options = {}) {
  const all = typeof files === 'string' || Buffer.isBuffer(files) ? { 'm.csv': files } : files;
  const warnings = [];
  const recording = await openRecording(folderWith({ 'recording.json': layout, ...all }), {
    onWarning: (message) => warnings.push(message),
    ...options,
  });
  const matches = await Promise.all(recording.matches.map((entry) => entry.load()));
  await recording.close();
  return { matches, rows: recording.matches.map(({ rows }) => rows), warnings };
}

const floats = (...values) => new Float64Array(values);

test('a match has its players by name, their rows by tick, and sorted categories', async () => {
  const players = [
    {
      player: 'bob',
      label: 'bot',
      ticks: new Float64Array([0, 1]),
      columns: [floats(0, 0), floats(-2, 0), floats(NaN, 0)],
    },
    {
      player: 'zoé',
      ticks: new Float64Array([-1, 1]),
      columns: [floats(0, 1), floats(40.5, NaN), floats(2, 1)],
    },
  ];
  const match = { name: 'm', players, categories: [[], [], ['0.5', '1', 'run']] };
  expect(await read(CLEAN)).toStrictEqual({ matches: [match], rows: [4], warnings: [] });
});

const SEMICOLONS = CLEAN.replaceAll(',', ';').replaceAll('.', ',');

test.each([
  ['a separator line, a BOM and CRLF', `\uFEFFsep=;\r\n${SEMICOLONS.replaceAll('\n', '\r\n')}`],
  ['1,0 for a category and for a tick', SEMICOLONS.replace('1;1;;1', '1,0;1;;1,0')],
  ['quoted decimal commas', CLEAN.replace('40.5', '"40,5"')],
  ['big-endian UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le').swap16()],
  ["Excel's default encoding", Buffer.from(CLEAN, 'latin1')],
  [
    'other letter case',
    { 'm.CSV.GZ': gzipSync(CLEAN.replace(HEADER, HEADER.toUpperCase()).replace('run', 'Run')) },
  ],
  ['tabs', { 'm.tsv': CLEAN.replaceAll(',', '\t') }],
  ['truth values, and -0', CLEAN.replace('1,1,,1', '1.0,TRUE,,true').replace('1,0,0', '1,FALSE,-0.0')],
  ...['NaN', 'NA', 'null', '#N/A', '\\N', ' '].map((word) => [
    `"${word}" for empty`,
    CLEAN.replace(/,(?=[,\n])/g, `,${word}`),
  ]),
  ['the empty label left off', CLEAN.replaceAll(',\n', '\n')],
  ['a row twice', `${CLEAN}bob,0,0,-2,,bot`],
  [
    'input and state in rows of their own',
    CLEAN.replace('zoé,-1,0,40.5,run,', 'zoé,-1,0,,,\nzoé,-1,,40.5,run,'),
  ],
  ['a gzipped copy, and hidden files', { 'm.csv': CLEAN, 'm.csv.gz': gzipSync(CLEAN), '._m.csv': '\0\0' }],
])('CSV with %s gives the same as a clean file', async (_, files) =>
  expect(await read(files)).toStrictEqual(await read(CLEAN)),
);

test.each([hopGame({ matches: 2, ticks: 50 }), driveGame({ matches: 2, ticks: 200, inputs: false })])(
  'every cell of $layout.name comes back',
  async (game) => {
    const { inputs, ...rest } = game.layout;
    const { matches } = await read(game.csv(), Object.keys(inputs).length > 0 ? game.layout : rest);
    const found = game.rows.map(({ match, player, tick }) => {
      const { players, categories } = matches.find(({ name }) => name === match);
      const { ticks, columns } = players.find((rows) => rows.player === player);
      return columns.map(
        (values, at) => categories[at][values[ticks.indexOf(tick)]] ?? values[ticks.indexOf(tick)],
      );
    });
    expect(found).toEqual(game.rows.map(({ cells }) => cells.map((cell) => cell ?? NaN)));
  },
);

test('neither the order of rows, nor their files, nor spilling to disk changes a match, whatever ticks repeat', async () => {
  const row = fc.tuple(
    fc.constantFrom('a', 'b', '__proto__'),
    fc.constantFrom('ann', 'constructor'),
    fc.oneof(fc.integer({ min: -2, max: 2 }), fc.maxSafeInteger()),
    fc.constantFrom('', 0, 1),
    fc.constantFrom('', 127, 128, -32769, 0.1, 3e38),
    fc.constantFrom('', 'run', 'fall', 2),
    fc.constantFrom('', 'bot', 'aim'),
  );
  const csv = (rows) => [`match,${HEADER}`, ...rows].join('\n');
  const check = async (rows, seed) => {
    const mixed = shuffled(rows, createRandom(seed));
    const files = { '1.csv': csv(mixed.slice(0, 5)), '2.csv': csv(mixed.slice(5)) };
    const actual = await read(files, LAYOUT, { limits: { memoryBytes: 0 } });
    const expected = await read(csv(rows));
    expect([actual.matches, actual.rows, actual.warnings.length]).toEqual([
      expected.matches,
      expected.rows,
      expected.warnings.length,
    ]);
  };
  await fc.assert(fc.asyncProperty(fc.array(row, { minLength: 1, size: 'medium' }), fc.nat(), check), {
    ...SEEDED,
    numRuns: 30,
  });
});

test('a match that is spread over several batches on disk comes back whole', async () => {
  const names = Array.from({ length: 200 }, (_, at) => `c${at}`);
  const layout = { tickRate: 1, state: Object.fromEntries(names.map((name) => [name, { kind: 'number' }])) };
  const ticks = Array.from({ length: 11_000 }, (_, tick) => tick);
  const rows = ticks.toReversed().map((tick) => `${tick % 2},p,${tick},${','.repeat(199)}${tick}`);
  const { matches } = await read([`match,player,tick,${names}`, ...rows].join('\n'), layout, {
    limits: { memoryBytes: 0 },
  });
  expect(matches.map(({ players }) => players[0].columns[199].join())).toEqual(
    [0, 1].map((match) => ticks.filter((tick) => tick % 2 === match).join()),
  );
});

test.each([
  [
    `${CLEAN}bob,0,0,7,,`,
    /disagree at 1 tick, such as match "m", player "bob", tick 0, column "x"/,
    [1, NaN],
  ],
  [CLEAN.replace('bob,0,0', 'bob,0,255'), /line 4, column "jump": "255" is neither 0 nor 1/, [0, 1]],
])('suspicious cells get a warning %#', async (csv, warning, [column, value]) => {
  const { matches, warnings } = await read(csv);
  expect([warnings, matches[0].players[0].columns[column][0]]).toEqual([
    [expect.stringMatching(warning)],
    value,
  ]);
});

test('a typo in the layout, an input out of range and a row with no match get one warning each', async () => {
  const layout = {
    tickRate: 1,
    inputs: { a: { kind: 'analogue' } },
    state: { x: { kind: 'number', engin: 'rules' } },
  };
  expect((await read('match,player,tick,a,x\n,p,0,80,0\n,p,1,80,0', layout)).warnings).toEqual([
    expect.stringContaining('state.x.engin: is not a known field. Did you mean "engine"?'),
    expect.stringContaining('line 2, column "match": "" names no match'),
    expect.stringContaining('line 2, column "a": "80" is outside the input\'s range, -1 to 1'),
  ]);
});

test('positions, ticks and ids keep all their digits', async () => {
  const rows = [
    '76561198000000001,9007199254740990,0,30000000.123456,76561198000000001,',
    '76561198000000002,0,0,0,76561198000000002,',
  ];
  const [{ players, categories }] = (await read([HEADER, ...rows].join('\n'))).matches;
  expect(players.map(({ player, ticks, columns }) => [player, ticks[0], columns[1][0]])).toEqual([
    ['76561198000000001', 9_007_199_254_740_990, 30_000_000.123456],
    ['76561198000000002', 0, 0],
  ]);
  expect(categories[2]).toEqual(['76561198000000001', '76561198000000002']);
});

test("the server's corrections are marked for the players who have one, in the files that have the column", async () => {
  const layout = { tickRate: 60, corrected: 'fixed', state: { x: { kind: 'position' } } };
  const files = {
    'a.csv': 'player,tick,x,fixed\nann,1,0,TRUE\nann,0,0,\nann,2,0,0\nbob,0,0\n',
    'b.csv': 'player,tick,x\ncy,0,0\n',
  };
  const { matches } = await read(files, layout);
  expect(matches.flatMap(({ players }) => players.map(({ corrected }) => corrected))).toEqual([
    new Uint8Array([0, 1, 0]),
    undefined,
    undefined,
  ]);
  await expect(read('player,tick,x,fixed\nann,0,0,maybe\n', layout)).rejects.toThrow(
    'line 2, column "fixed": "maybe" is neither 0 nor 1',
  );
});

test('the label may be absent', async () => {
  const { matches } = await read('player,tick,jump,x,move\nbob,0,0,0,run');
  expect(Object.keys(matches[0].players[0])).toEqual(['player', 'ticks', 'columns']);
});

const TWO_PLAYERS_UNDER_ONE_NAME = [
  HEADER,
  ...Array.from({ length: 400 }, (_, at) => `bob,${at >> 1},0,${at},,`),
].join('\n');

test.each([
  [CLEAN.replace('40.5', '0x10'), 'line 2, column "x": "0x10" is not a number'],
  [CLEAN.replace('40.5', 'constructor'), '"constructor" is not a number'],
  [CLEAN.replace('-1', 'NA'), 'line 2, column "tick": the cell is empty'],
  [
    SEMICOLONS.replace('-2', '1.200'),
    'line 4, column "x": "1.200" is not a number, or has a thousands separator',
  ],
  [CLEAN.replace('run', '"a\r\nb"').replace('-2', '?'), 'line 5, column "x": "?" is not a number'],
  [
    CLEAN.replace('run', '"big" run').replace('bot', '"bot"'),
    'the row after line 1 opens a quote that is never closed',
  ],
  [CLEAN.replace('run', 'x'.repeat(300)), 'line 2, column "move": the cell is over 256 characters long'],
  [`${CLEAN}${'é'.repeat(1_300_000)}`, 'the row after line 5 is over 1048576 characters long'],
  [
    CLEAN.replace('player,tick', 'Player ID,frame'),
    /If "Player ID" holds it, add "mapping": { "player": "Player ID" }.*\n.*{ "tick": "frame" }/,
  ],
  [TWO_PLAYERS_UNDER_ONE_NAME, 'If they are of different rounds or players, name each'],
  ['PK\x03\x04', 'is a zip archive or a workbook'],
  [{ 'a.csv': CLEAN, 'A.tsv': CLEAN }, '"A" and "a" differ only in letter case'],
  [{ 'notes.txt': '' }, 'holds no rows'],
])('bad input %# is refused, with its location', async (files, message) => {
  const error = await read(files).catch((thrown) => thrown);
  expect([error.name, error.message]).toEqual([
    'InputError',
    expect[typeof message === 'string' ? 'stringContaining' : 'stringMatching'](message),
  ]);
});

test.each([
  [{ state: { Tick: { kind: 'number' } } }, 'state.Tick: "tick" says whose row it is'],
  [{ state: { JUMP: { kind: 'number' } } }, 'state.JUMP: names the same column as inputs.jump'],
  [{ label: 'move' }, 'label: names the same column as state.move'],
  [{ state: { ['__proto__']: { kind: 'number' } } }, 'a column cannot be called "__proto__"'],
  [{ alive: 'mov' }, 'alive: "mov" is not a state column. Did you mean "move"?'],
  [{ version: 3 }, 'version: 3 is not allowed'],
  [{ corrected: 'x' }, 'corrected: names the same column as state.x'],
  [{ mapping: { palyer: 'id' } }, 'palyer'],
  [{ mapping: { tick: 'a', time: 'b' } }, 'mapping: has both "tick" and "time"'],
  [{ mapping: { path: 'ann' } }, 'mapping.path: "ann" is no pattern'],
  [{ mapping: { wide: ['p#_'] } }, 'mapping.wide[0]: "p#_" is no pattern'],
  [{ mapping: { columns: { x: { from: ['a', 'b'] } } } }, 'mapping.columns.x: "from" is a list'],
  [
    { mapping: { columns: { x: { from: 'x', part: 2 } } } },
    'line 2, column "x": "40.5" is not a vector of 3',
  ],
])('layout %# is refused', (change, message) =>
  expect(read(CLEAN, { ...LAYOUT, ...change })).rejects.toThrow(message),
);

test.each([
  [{ cellsInMatch: 18 }, 'line 5, column "match": match "m" has over 3 rows'],
  [{ players: 1 }, 'line 4, column "player": the matches have over 1 players'],
  [{ texts: 1 }, 'line 3, column "move": the categories have over 1 different values'],
  [{ columns: 2 }, 'has 3 columns, and the most is 2'],
])('reading stops at the limit %j', (limits, message) =>
  expect(read(CLEAN, LAYOUT, { limits })).rejects.toThrow(message),
);

test('the error for a path that is not a recording has a remedy', async () => {
  const folder = folderWith({ 'train/recording.json': LAYOUT, 'm.csv': CLEAN, 'bare/m.csv': CLEAN });
  await expect(openRecording(folder)).rejects.toThrow(`Did you mean "${folder}/train"?`);
  await expect(openRecording(join(folder, 'train/recording.json'))).rejects.toThrow(
    `Did you mean "${folder}/train"?`,
  );
  await expect(openRecording(join(folder, 'bare'))).rejects.toThrow('aif recording init');
  await expect(openRecording(join(folder, 'none'))).rejects.toThrow('none: no such file or folder');
});

test('progress rises to 1, and a signal ends the reading', async () => {
  const files = { 'a.csv': CLEAN, 'b.csv': CLEAN };
  const shares = [];
  const stop = new AbortController();
  await read(files, LAYOUT, { onProgress: (share) => shares.push(share) });
  expect(shares).toEqual([0.5, 1]);
  const options = { signal: stop.signal, onProgress: () => stop.abort() };
  const error = await read(files, LAYOUT, options).catch((thrown) => thrown);
  expect(error).toBe(stop.signal.reason);
});

test('a closed recording loads nothing', async () => {
  const recording = await openRecording(folderWith({ 'recording.json': LAYOUT, 'm.csv': CLEAN }));
  await recording.close();
  await expect(recording.matches[0].load()).rejects.toThrow('has been closed');
});
