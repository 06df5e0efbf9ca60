import { InferenceSession, Tensor, env } from 'onnxruntime-web';

env.wasm.numThreads = 1;

/** A window of scenes in the signature's form. `offsets` moves the positions of each scene, as another origin does. */
function windowTensor({ columns }, { length, ticksBack, columns: series }, metadata, offsets) {
  const data = Array.from(ticksBack).flatMap((age, at) => [
    age,
    ...columns.map(({ kind }, column) => {
      const value = series[column].values[at];
      if (kind === 'position') return value + offsets(Math.floor(at / length), column);
      if (kind !== 'category' || Number.isNaN(value)) return value;
      const { categories } = metadata.columns[column];
      const known = categories.indexOf(series[column].categories[value]);
      return known >= 0 ? known : categories.length + value;
    }),
  ]);
  return new Tensor(Float32Array.from(data), [ticksBack.length / length, length, 1 + columns.length]);
}

/** The input tensors for scenes. With `isRaw`, the rows hold the game's own positions, and the origin is zero. */
export function inputsOf(format, scenes, metadata, isRaw = false) {
  const { players, place, gaps } = scenes;
  const offsets = (scene, column) => (isRaw ? place[format.axes.indexOf(column)].values[scene] : 0);
  const origin = players.flatMap((_, scene) =>
    place.map(({ values }, axis) => (isRaw ? 0 : values[scene]) - metadata.centre[axis]),
  );
  return {
    rows: windowTensor(format, scenes.own, metadata, offsets),
    nearest: windowTensor(format, scenes.nearest, metadata, offsets),
    ...(place.length > 0 && {
      origin: new Tensor(Float32Array.from(origin), [players.length, place.length]),
    }),
    gaps: new Tensor(Float32Array.from(gaps), [players.length, gaps.length / players.length]),
  };
}

/** A function that runs a file, and gives each output's values. */
export async function openGraph(bytes) {
  const session = await InferenceSession.create(bytes);
  return async (inputs) =>
    Object.fromEntries(
      Object.entries(await session.run(inputs)).map(([name, { data }]) => [name, [...data]]),
    );
}

/** The entries that differ by more than `tolerance`, or by that share of a value above 1. NaN equals only NaN. */
export function differences(actual, expected, tolerance, describe = String) {
  expect(actual).toHaveLength(expected.length);
  return [...expected].flatMap((value, at) => {
    const isClose = Math.abs(actual[at] - value) <= tolerance * Math.max(1, Math.abs(value));
    return isClose || Object.is(actual[at] + 0, value + 0)
      ? []
      : `${describe(at)}: ${actual[at]} for ${value}`;
  });
}
