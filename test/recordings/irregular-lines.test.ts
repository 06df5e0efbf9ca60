import { csvOf, draftAndRead, POSITION, walk } from './support.js';

const ROWS = walk({ players: 1, ticks: 100 });
const X = ROWS.map(({ x }) => x);
const KEYS = { time: ({ tick }) => tick / 20, player: () => 7 };
const PLAIN = csvOf(ROWS, { ...KEYS, ...POSITION });
const VECTORS = csvOf(ROWS, { ...KEYS, position: ({ x, z }) => `(${x}, 0, ${z})` });
const JSON_LINES = ROWS.map(({ tick, x, z }) => `${JSON.stringify({ time: tick / 20, x, z })}\n`).join('');
const PIVOT = `,x,x,z,z\nname,Ann,Bob,Ann,Bob\ntime,,,,\n${ROWS.map(({ tick, x, z }) => `${[tick / 20, x, -x, z, -z].join()}\n`).join('')}`;
const allX = ({ tracks }) => tracks.flatMap((track) => track.x ?? track.position_x);
const oneSetAside = (kind, line) => [
  { kind, count: 1, first: expect.stringMatching(new RegExp(`line ${line}$`)) },
];
const withLine = (text, line, added) =>
  text
    .split('\n')
    .toSpliced(line - 1, 0, added)
    .join('\n');

test("Godot's <null> is an empty cell", async () => {
  const read = await draftAndRead(VECTORS.replace(/"\(.*\)"/, '<null>'));
  expect(allX(read)).toEqual(X.with(0, NaN));
});

test.each([
  ['log.csv', '# peer 5 connected', 2, 'comment', PLAIN],
  ['log.csv', '// a, b, c, d, e', 50, 'comment', VECTORS],
  ['log.csv', 'Server started', 2, 'brokenLine', PLAIN],
  ['log.csv', '2.4,peer 5 connected', 50, 'brokenLine', PLAIN],
  ['log.csv', '2.4,7,1.5,2.4,7,1.5,3.5', 50, 'brokenLine', PLAIN],
  ['log.csv', '2.4,7,"(1.5, 0', 50, 'brokenLine', VECTORS],
  ['log.csv', '2.4,7,"(1.5, 02.4,7,"(1.5, 0, 2)"', 50, 'brokenLine', VECTORS],
  ['log.jsonl', '# peer 5 connected', 1, 'comment', JSON_LINES],
  ['log.jsonl', '{"time":2.4,"x{"time":2.4}', 50, 'brokenLine', JSON_LINES],
])('in %s, the line %s is set aside', async (name, added, line, kind, text) => {
  const read = await draftAndRead({ [name]: withLine(text, line, added) });
  expect([allX(read), read.setAside]).toEqual([X, oneSetAside(kind, line)]);
});

test.each([PLAIN, VECTORS])(
  'a logger may be killed anywhere in a line, and append again %#',
  async (text) => {
    const [header, ...lines] = text.split('\n');
    for (let length = 1; length < lines[50].length; length += 2) {
      const before = [header, ...lines.slice(0, 50), lines[50].slice(0, length)].join('\n');
      const read = await draftAndRead(before + [header, ...lines.slice(51)].join('\n'));
      expect([length, allX(read), read.setAside]).toEqual([
        length,
        X.toSpliced(50, 1),
        oneSetAside('brokenLine', 52),
      ]);
    }
  },
);

test('a player called #1 is not a comment', async () => {
  const read = await draftAndRead(csvOf(ROWS, { player: () => '#1', time: KEYS.time, ...POSITION }));
  expect([allX(read), read.setAside]).toEqual([X, []]);
});

test('many broken lines are an error, which names the first', async () => {
  const player = ({ tick }) => (tick < 60 ? 'ann' : 'Lee, Ann');
  await expect(draftAndRead(csvOf(ROWS, { ...KEYS, player, ...POSITION }, { quote: false }))).rejects.toThrow(
    'line 62: has 5 cells for 4 columns',
  );
});

test('letters that look like a byte-order mark stay letters', async () => {
  const text = csvOf(ROWS, { ...KEYS, player: () => 'aþÿb', ...POSITION });
  const { tracks } = await draftAndRead({ 'log.csv': Buffer.from(text, 'latin1') });
  expect(tracks.map(({ player }) => player)).toEqual(['aþÿb']);
});

test.each([
  ['a.csv', 'The file looks wide', PIVOT],
  ['a.csv', 'may be UTF-16 with no byte-order mark', Buffer.from(PLAIN, 'utf16le')],
  ['a.csv', 'may be UTF-16 with no byte-order mark', Buffer.from(PLAIN, 'utf16le').swap16()],
  ['a.json', 'is one JSON array', JSON.stringify(ROWS)],
  ['a.json', 'is one JSON array', JSON.stringify(ROWS, undefined, 2)],
])('the error for %s says: %s', async (name, message, content) => {
  await expect(draftAndRead({ [name]: content })).rejects.toThrow(message);
});
