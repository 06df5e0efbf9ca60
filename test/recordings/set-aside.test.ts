import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { constants, gzipSync } from 'node:zlib';
import { recordingInfo } from '../../spg/recordings/info.js';
import { folderWith } from '../support/files.js';
import { byPlayer, csvOf, draftAndRead, POSITION, readAll, walk } from './support.js';

const ROWS = walk({ players: 1, ticks: 100 });
const COLUMNS = { time: ({ tick }) => tick / 20, player: ({ player }) => player, ...POSITION };
const LAYOUT = { tickRate: 20, state: { x: { kind: 'position' } } };
const [X] = byPlayer(ROWS, 'x');
const endingIn = (place) => expect.stringMatching(new RegExp(`${place}$`));

test.each([
  ['log.csv', csvOf(ROWS, { ...COLUMNS, z: ({ z }) => z.toFixed(3) })],
  ['log.csv', csvOf(ROWS, { ...COLUMNS, mood: () => 'calm' })],
  ['log.csv', csvOf(ROWS, { ...COLUMNS, velocity: ({ yaw }) => `(${yaw}, 0, 1)` })],
  ['log.csv', csvOf(ROWS, { ...COLUMNS, velocity: ({ yaw }) => `(${yaw}, 0, 1)` }, { quote: false })],
  ['log.jsonl', ROWS.map(({ tick, x, z }) => `${JSON.stringify({ time: tick / 20, x, z })}\n`).join('')],
])(
  'a last line is set aside wherever it is cut, and kept if it only lacks its end: %s %#',
  async (name, text) => {
    const { layout, mapping } = await draftAndRead({ [name]: text.slice(0, -9) });
    const read = (length) =>
      readAll(folderWith({ 'recording.json': { ...layout, mapping }, [name]: text.slice(0, length) }));
    for (let length = text.lastIndexOf('\n', text.length - 2) + 2; length < text.length - 1; length++) {
      const { tracks, setAside } = await read(length);
      expect([text.slice(length - 12, length), tracks[0].x, setAside]).toEqual([
        expect.any(String),
        X.slice(0, -1),
        [{ kind: 'cutLine', count: 1, first: endingIn(`${name}: line 10[01]`) }],
      ]);
    }
    expect(await read(text.length - 1)).toMatchObject({ tracks: [{ x: X }], setAside: [] });
  },
);

test('a truncated gzip file gives all its complete rows', async () => {
  const rows = walk({ players: 1, ticks: 9000 });
  const packed = gzipSync(csvOf(rows, COLUMNS).slice(0, -2), { finishFlush: constants.Z_SYNC_FLUSH });
  const { tracks, setAside } = await draftAndRead({ 'log.csv.gz': packed });
  expect([tracks[0].x, setAside]).toEqual([
    byPlayer(rows, 'x')[0].slice(0, -1),
    [{ kind: 'cutLine', count: 1, first: endingIn('line 9001') }],
  ]);
  const damaged = gzipSync(csvOf(rows, COLUMNS)).fill(7, 30_000, 30_100);
  await expect(draftAndRead({ 'log.csv.gz': damaged })).rejects.toThrow(/log\.csv\.gz: /);
});

test.each(['inf', '-inf', 'Infinity', '1.#INF', '-1.#IND00', '-nan(ind)', '∞', '1e39', '1e999'])(
  '%s is an empty cell, and is reported',
  async (glitch) => {
    const { folder, tracks, warnings } = await draftAndRead(
      csvOf(ROWS, { ...COLUMNS, x: ({ x, tick }) => (tick === 5 || tick === 9 ? glitch : x) }),
    );
    expect(tracks[0].x).toEqual(X.with(5, NaN).with(9, NaN));
    expect(warnings).toEqual([expect.stringContaining('line 7, column "x": set aside 2 values')]);
    expect((await recordingInfo(folder)).setAside).toEqual([
      { kind: 'notFinite', count: 2, first: endingIn('line 7, column "x"') },
    ]);
  },
);

test('a row of units is not read as play, and gives the units', async () => {
  const columns = { ...COLUMNS, time: ({ tick }) => tick * 2, heading: ({ yaw }) => yaw };
  const { layout, tracks, setAside } = await draftAndRead(
    csvOf(ROWS, columns).replace('\n', '\n[ms],,m,m,deg\n'),
  );
  expect([layout.tickRate, layout.state.heading.period, tracks[0].x]).toEqual([500, 360, X]);
  expect(setAside).toEqual([{ kind: 'unitsRow', count: 1, first: endingIn('line 2') }]);
});

test('subfolders are read, and nothing that may be play is skipped without a report', async () => {
  const play = csvOf(ROWS, { player: () => 'ann', tick: ({ tick }) => tick, ...POSITION });
  const folder = folderWith({
    'recording.json': LAYOUT,
    'm.csv': play,
    'monday/m.csv': play,
    'tuesday/late/m.csv': play,
    'monday/chat.csv': 'player,tick,text\nann,3,hello\n',
    'monday/more.xlsx': 'PK',
    'raw/m.csv': 'who,frame,x\nann,3,1\n',
    'held-out/recording.json': LAYOUT,
    'held-out/m.csv': play,
    'model/abc/twin.json': ' '.repeat(9000),
    'README.txt': ' '.repeat(9000),
  });
  symlinkSync(folder, join(folder, 'monday/loop'));
  const { tracks, setAside } = await readAll(folder);
  expect(tracks.map(({ match }) => match)).toEqual(['m', 'monday/m', 'tuesday/late/m']);
  expect(setAside).toEqual([
    { kind: 'otherRecording', count: 1, first: join(folder, 'held-out') },
    { kind: 'otherFormat', count: 1, first: join(folder, 'monday/more.xlsx') },
    { kind: 'otherTable', count: 2, first: join(folder, 'monday/chat.csv') },
  ]);
});

test('a table of events beside the play removes no column from the draft', async () => {
  const events = csvOf(walk({ ticks: 900 }), {
    time: COLUMNS.time,
    player: COLUMNS.player,
    event: () => 'ping',
  });
  const { layout, setAside } = await draftAndRead({
    'events.csv': events,
    'play.csv': csvOf(ROWS, COLUMNS),
    'empty.csv': '',
  });
  expect([Object.keys(layout.state), setAside]).toEqual([
    ['x', 'z'],
    [{ kind: 'otherTable', count: 2, first: endingIn('empty.csv') }],
  ]);
});
