import { InputError } from '../../aif/sdk/index.js';
import { columnSpecs } from '../forecast/columns.js';
import type { Layout } from '../game/layout.generated.js';
import type { PlayerRows, RecordedMatch, Recording } from '../recordings/match.js';
import { isRecordingPath, openRecording } from '../recordings/open-recording.js';
import { type Dataset, datasetOf, type Episode, MAX_ACTOR_TICKS, readEpisodes } from './episodes.js';

/** A recording or a trace, in the forms that both kinds of network learn from. */
export interface Source extends Recording {
  isTrace: boolean;
  /** For a recording, `layout` may give its columns another order. */
  episodes(layout: Layout): Promise<Dataset>;
}

/** A trace's players as one match. Where something stood in for an input, its cell is empty. */
function matchOf({ layout, episodes }: Dataset): RecordedMatch {
  const specs = columnSpecs(layout);
  const codes = specs.map(() => new Map<number, number>());
  const actors = new Map<number, Episode[]>();
  for (const episode of episodes)
    if (episode.inputs.length > 0) actors.set(episode.actor, [...(actors.get(episode.actor) ?? []), episode]);
  const players = [...actors].map(([actor, own]): PlayerRows => {
    const ticks = new Float64Array(own.reduce((sum, episode) => sum + episode.ticks, 0));
    const columns = specs.map(() => new Float32Array(ticks.length));
    let row = 0;
    for (const { firstTick, ticks: count, inputs, state, isReal } of own) {
      for (let at = 0; at < count; at++, row++) {
        ticks[row] = firstTick + at;
        for (const { at: column, kind, input } of specs) {
          const value = input
            ? isReal[at]
              ? inputs[column]![at]!
              : NaN
            : state[column - inputs.length]![at]!;
          if (kind === 'category' && !codes[column]!.has(value))
            codes[column]!.set(value, codes[column]!.size);
          columns[column]![row] = kind === 'category' ? codes[column]!.get(value)! : value;
        }
      }
    }
    return { player: String(actor), ticks, columns };
  });
  return { name: '1', players, categories: codes.map((values) => [...values.keys()].map(String)) };
}

/** Each run of a player's ticks that follow each other, with the whole state given. */
function episodesOf(
  { ticks }: PlayerRows,
  actor: number,
  inputs: Float32Array[],
  state: Float32Array[],
): Episode[] {
  const episodes: Episode[] = [];
  const isGiven = (columns: Float32Array[], row: number): boolean =>
    columns.every((values) => !Number.isNaN(values[row]));
  for (let from = 0, to = 0; from < ticks.length; from = to = Math.max(to, from + 1)) {
    while (to < ticks.length && ticks[to] === ticks[from]! + to - from && isGiven(state, to)) to++;
    if (to - from < 2) continue;
    const isReal = Uint8Array.from({ length: to - from }, (_, at) => Number(isGiven(inputs, from + at)));
    const cut = (values: Float32Array): Float32Array => values.subarray(from, to);
    episodes.push({
      actor,
      firstTick: ticks[from]!,
      ticks: to - from,
      inputs: inputs.map(cut),
      state: state.map(cut),
      isReal,
    });
  }
  return episodes;
}

async function recordedEpisodes(
  recording: Recording,
  layout: Layout,
  warn: (message: string) => void,
): Promise<Dataset> {
  const places = new Map(columnSpecs(recording.layout).map(({ name, at }) => [name, at]));
  const episodes: Episode[] = [];
  let actor = 0;
  let rows = 0;
  for (const entry of recording.matches) {
    if (rows >= MAX_ACTOR_TICKS) {
      warn(
        `${recording.name} holds over ${MAX_ACTOR_TICKS} rows, so spg-online's networks learn from its first ${rows}.`,
      );
      break;
    }
    rows += entry.rows;
    const { players, categories } = await entry.load();
    for (const player of players) {
      const valuesOf = (name: string): Float32Array => {
        const [values, texts] = [player.columns[places.get(name)!]!, categories[places.get(name)!]!];
        const text = texts.find((each) => Number.isNaN(Number(each)));
        if (text === undefined)
          return texts.length === 0 ? values : values.map((code) => Number(texts[code]));
        throw new InputError(
          `${recording.name}: column "${name}" holds "${text}", and spg-online's categories are numbers. Train with "--for sidecar".`,
        );
      };
      for (const episode of episodesOf(
        player,
        actor++,
        Object.keys(layout.inputs).map(valuesOf),
        Object.keys(layout.state).map(valuesOf),
      ))
        episodes.push(episode);
    }
  }
  return datasetOf(layout, episodes);
}

/** Reads and checks all of a recording's folder, or of a trace. */
export async function openSource(
  path: string,
  options: { signal?: AbortSignal; onWarning: (message: string) => void },
): Promise<Source> {
  if (isRecordingPath(path)) {
    const recording = await openRecording(path, options);
    const { name, layout, matches } = recording;
    const episodes = (wanted: Layout): Promise<Dataset> =>
      recordedEpisodes(recording, wanted, options.onWarning);
    return { name, layout, matches, close: () => recording.close(), isTrace: false, episodes };
  }
  const dataset = await readEpisodes(path, options.onWarning);
  const own = dataset.episodes.filter(({ inputs }) => inputs.length > 0);
  let match: RecordedMatch | undefined;
  const entry = {
    name: '1',
    players: [...new Set(own.map(({ actor }) => String(actor)))],
    rows: own.reduce((sum, { ticks }) => sum + ticks, 0),
    load: () => Promise.resolve((match ??= matchOf(dataset))),
  };
  return {
    name: path,
    layout: dataset.layout,
    matches: [entry],
    close: () => Promise.resolve(),
    isTrace: true,
    episodes: () => Promise.resolve(dataset),
  };
}
