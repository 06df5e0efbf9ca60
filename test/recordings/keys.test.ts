import {
  csvOf,
  byPlayer,
  draftAndRead,
  POSITION,
  walk,
  trackNames,
  xByTrack,
  sortedByPlayer,
} from './support.js';

const ROWS = walk();
const X = byPlayer(ROWS, 'x');
const time = ({ tick }) => tick / 20;
const frame = ({ tick }) => tick;
const id = ({ player }) => 100 + player;
const rowsOf = (player, rows = ROWS) => rows.filter((row) => row.player === player);

describe('an id and a display name', () => {
  test.each([
    ['OwnerClientId', ['Ann', 'Bob', 'Cy']],
    ['OwnerClientId', ['Guest', 'Guest', 'Cy']],
    ['NetworkObjectId', ['Player(Clone)', 'Player(Clone)', 'Player(Clone)']],
    ['photon_view_id', ['Guest', 'Guest', 'Cy']],
  ])('%s names the player, beside %j', async (column, names) => {
    for (const rows of [ROWS, sortedByPlayer(ROWS)]) {
      const name = ({ player }) => names[player];
      const { tracks } = await draftAndRead(csvOf(rows, { time, [column]: id, name, ...POSITION }));
      expect(trackNames(tracks)).toEqual(['log 100', 'log 101', 'log 102']);
      expect(xByTrack(tracks)).toEqual(X);
    }
  });

  test("the id of one player's attempts names the match", async () => {
    const { tracks } = await draftAndRead(
      csvOf(sortedByPlayer(ROWS), { time, attempt_id: id, name: () => 'ann', ...POSITION }),
    );
    expect(trackNames(tracks)).toEqual(['100 ann', '101 ann', '102 ann']);
  });

  test('an id that players share does not name them', async () => {
    const columns = {
      time,
      PlaceId: () => 18,
      gun_id: ({ player }) => player >> 1,
      name: ({ player }) => 'abc'[player],
    };
    expect((await draftAndRead(csvOf(ROWS, { ...columns, ...POSITION }))).mapping.player).toBe('name');
  });

  test.each([
    ['NA', ['100', '101', 'NA']],
    ['', ['100/Josh', '101/Josh', 'ball']],
  ])('plays divide a game, trackNames ball has the id "%s"', async (none, players) => {
    const plays = [56, 80].flatMap((play) =>
      sortedByPlayer(walk({ ticks: 60, seed: play })).map((row) => ({ ...row, play })),
    );
    const columns = {
      gameId: () => 1,
      playId: ({ play }) => play,
      leagueId: (row) => (row.player === 2 ? none : id(row)),
      displayName: ({ player }) => (player === 2 ? 'ball' : 'Josh'),
    };
    const { tracks } = await draftAndRead(csvOf(plays, { ...columns, frame, ...POSITION }), { tickRate: 10 });
    expect(trackNames(tracks)).toEqual(
      [56, 80].flatMap((play) => players.map((player) => `1/${play} ${player}`)),
    );
  });
});

describe('a team and a number', () => {
  const rows = walk({ players: 6 });
  const team = ({ player }) => (player < 3 ? 'away' : 'home');
  const number = ({ player }) => 7 + (player % 3);

  test.each([
    ['team', 'player'],
    ['team', 'jersey'],
    ['Mannschaft', 'Nummer'],
  ])('%s and %s name a player together', async (first, second) => {
    for (const ordered of [rows, sortedByPlayer(rows)]) {
      const { mapping, tracks } = await draftAndRead(
        csvOf(ordered, { frame, time, [first]: team, [second]: number, ...POSITION }),
      );
      expect(mapping.player).toEqual([first, second]);
      expect(tracks.map(({ player }) => player)).toEqual([
        'away/7',
        'away/8',
        'away/9',
        'home/7',
        'home/8',
        'home/9',
      ]);
      expect(xByTrack(tracks)).toEqual(byPlayer(rows, 'x'));
    }
  });

  test('the team is no part of an id, though players change sides for the next round', async () => {
    const second = walk({ players: 6, seed: 2 }).map((row) => ({ ...row, swaps: true }));
    const side = ({ player, swaps = false }) => (player < 3 === swaps ? 'red' : 'blue');
    const { mapping } = await draftAndRead(
      csvOf([...rows, ...second], { time, team: side, user_id: id, ...POSITION }),
    );
    expect(mapping.player).toBe('user_id');
  });
});

describe('a file for each player', () => {
  const filesOf = (path, columns) =>
    Object.fromEntries(
      [0, 1, 2].map((player) => [path(player), csvOf(rowsOf(player), { time, ...columns, ...POSITION })]),
    );

  test('is one match, though the files are not named after the ids in them', async () => {
    const { tracks } = await draftAndRead(filesOf((player) => `out_${player}.csv`, { peer_id: id }));
    expect(trackNames(tracks)).toEqual(['1 100', '1 101', '1 102']);
  });

  test.each([
    ['have one player', 'out', { peer_id: () => 7 }],
    ['are named like matches', 'race', { peer_id: id }],
    ['follow one another', 'out', { peer_id: id, time: (row) => time(row) + 100 * row.player }],
  ])('files that %s stay matches', async (_, stem, columns) => {
    const { tracks } = await draftAndRead(filesOf((player) => `${stem}_${player}.csv`, columns));
    expect(tracks.map(({ match }) => match)).toEqual([0, 1, 2].map((number) => `${stem}_${number}`));
  });

  test.each([
    [(player) => `steamid=${player}`, {}, '{match}/{player}/*', '1'],
    [(player) => `match=m/steamid=${player}`, {}, '{match}/{player}/*', 'm'],
    [(player) => `steamid=${player}/match=m`, {}, '{player}/{match}/*', 'm'],
    [() => 'match_id=m', { player: ({ player }) => player }, '{match}/*', 'm'],
  ])('the parts of a partitioned table are joined %#', async (folderOf, columns, path, match) => {
    const parts = [0, 1, 2].flatMap((player) =>
      [0, 150].map((start) => [
        `${folderOf(player)}/4b49e${player}f${start}-0.csv`,
        csvOf(rowsOf(player).slice(start, start + 150), { time, ...columns, ...POSITION }),
      ]),
    );
    const { mapping, tracks } = await draftAndRead(Object.fromEntries(parts));
    expect([mapping.path, trackNames(tracks)]).toEqual([
      path,
      [0, 1, 2].map((player) => `${match} ${player}`),
    ]);
    expect(xByTrack(tracks)).toEqual(X);
  });
});
