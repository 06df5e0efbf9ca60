import { createRandom } from '../../netcode/random.js';
import { draftLayout } from '../../spg/recordings/draft/draft-layout.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { folderWith } from '../support/files.js';

const fixed = (value) => Number(value.toFixed(3));

/** Players who turn and walk, as `{player, tick, x, z, yaw, steer}` in order of tick. A player is a number from 0. */
export function walk({ players = 3, ticks = 300, seed = 1 } = {}) {
  const random = createRandom(seed);
  const all = Array.from({ length: players }, () => ({
    x: random() * 500,
    z: random() * 500,
    yaw: random() * 6,
    steer: 0,
  }));
  return Array.from({ length: ticks }, (_, tick) =>
    all.map((own, player) => {
      if (tick === 0 || random() < 0.1) own.steer = fixed(random() * 2 - 1);
      own.yaw += own.steer * 0.2;
      [own.x, own.z] = [own.x + 0.3 * Math.sin(own.yaw), own.z + 0.3 * Math.cos(own.yaw)];
      const yaw = fixed(Math.atan2(Math.sin(own.yaw), Math.cos(own.yaw)));
      return { player, tick, x: fixed(own.x), z: fixed(own.z), yaw, steer: own.steer };
    }),
  ).flat();
}

/** A column for each function of a row. */
export function csvOf(rows, columns, { quote = true } = {}) {
  const cell = (value) => (quote && /[,"]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
  const lines = [
    Object.keys(columns),
    ...rows.map((row) => Object.values(columns).map((of) => cell(String(of(row))))),
  ];
  return lines.map((cells) => `${cells.join(',')}\n`).join('');
}

export const PLACE = { x: ({ x }) => x, z: ({ z }) => z };

/** All of a recording. `tracks` are `{match, player, ticks}` with a list for each column. */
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

/** Drafts recording.json for some files, and reads them by it. A string is the one file log.csv. */
export async function drafted(files, options = {}) {
  const folder = folderWith(typeof files === 'string' ? { 'log.csv': files } : files);
  const { mapping } = await draftLayout(folder, options);
  return { folder, mapping, ...(await readAll(folder)) };
}

/** One field of each player's rows. */
export function byPlayer(rows, field) {
  const players = [...new Set(rows.map(({ player }) => player))].sort();
  return players.map((player) => rows.filter((row) => row.player === player).map((row) => row[field]));
}
