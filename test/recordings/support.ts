import { createRandom } from '../../netcode/random.js';
import { draftLayout } from '../../spg/recordings/draft/draft-layout.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { folderWith } from '../support/files.js';

const round3 = (value) => Number(value.toFixed(3));

/** Players who turn and walk, as `{player, tick, x, z, yaw, steer}` in order of tick. A player is a number from 0. */
export function walk({ players = 3, ticks = 300, seed = 1 } = {}) {
  const random = createRandom(seed);
  const states = Array.from({ length: players }, () => ({
    x: random() * 500,
    z: random() * 500,
    yaw: random() * 6,
    steer: 0,
  }));
  return Array.from({ length: ticks }, (_, tick) =>
    states.map((state, player) => {
      if (tick === 0 || random() < 0.1) state.steer = round3(random() * 2 - 1);
      state.yaw += state.steer * 0.2;
      state.x += 0.3 * Math.sin(state.yaw);
      state.z += 0.3 * Math.cos(state.yaw);
      const yaw = round3(Math.atan2(Math.sin(state.yaw), Math.cos(state.yaw)));
      return { player, tick, x: round3(state.x), z: round3(state.z), yaw, steer: state.steer };
    }),
  ).flat();
}

/** Writes rows as CSV. `columns` has a function for each column, which gives its value in a row. */
export function csvOf(rows, columns, { quote = true } = {}) {
  const cell = (value) => (quote && /[,"]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
  const lines = [
    Object.keys(columns),
    ...rows.map((row) => Object.values(columns).map((valueOf) => cell(String(valueOf(row))))),
  ];
  return lines.map((cells) => `${cells.join(',')}\n`).join('');
}

export const POSITION = { x: ({ x }) => x, z: ({ z }) => z };

/**
 * Reads a whole recording. Each of `tracks` has `match`, `player` and `ticks`, and a list of values for each column.
 */
export async function readAll(folder) {
  const warnings = [];
  const recording = await openRecording(folder, { onWarning: (message) => warnings.push(message) });
  const { layout, setAside } = recording;
  const names = [...Object.keys(layout.inputs), ...Object.keys(layout.state)];
  const tracks = [];
  for (const entry of recording.matches) {
    for (const { player, ticks, columns } of (await entry.load()).players) {
      const cells = Object.fromEntries(names.map((name, at) => [name, [...columns[at]]]));
      tracks.push({ ...cells, match: entry.name, player, ticks: [...ticks] });
    }
  }
  await recording.close();
  return { layout, tracks, setAside, warnings };
}

/** Drafts recording.json for some files, and then reads them with it. A string stands for a single file, log.csv. */
export async function draftAndRead(files, options = {}) {
  const folder = folderWith(typeof files === 'string' ? { 'log.csv': files } : files);
  const { mapping } = await draftLayout(folder, options);
  return { folder, mapping, ...(await readAll(folder)) };
}

/** One field of each player's rows. */
export function byPlayer(rows, field) {
  const players = [...new Set(rows.map(({ player }) => player))].sort();
  return players.map((player) => rows.filter((row) => row.player === player).map((row) => row[field]));
}

export const sortedByPlayer = (rows) => rows.toSorted((a, b) => a.player - b.player);
export const trackNames = (tracks) => tracks.map(({ match, player }) => `${match} ${player}`);
export const xByTrack = (tracks) => tracks.map(({ x }) => x);

/** Matches lists of numbers to this many decimal digits. */
export function closeTo(lists, digits) {
  return lists.map((values) => values.map((value) => expect.closeTo(value, digits)));
}
