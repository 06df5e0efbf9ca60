// Opens the model that `aif train --from` goes on from, and fits the new play to it.
import { InputError, type Resource } from '../../../../aif/sdk/index.js';
import { AI_NAMES, columnSpecs } from '../../../game/columns.js';
import type { Layout } from '../../../game/layout.generated.js';
import type { RecordedMatch, Recording } from '../../../recordings/recording.js';
import type { DataProfile } from '../../history/row-format.js';
import type { Weights } from '../../layers/create-predictors.js';
import { weightsNames } from '../../model-files/manifest.js';
import { openTwinModel } from '../../model-files/model.js';
import { NETWORKS_BY_AIM } from '../../networks-by-aim.js';
import type { TrainedTwin } from '../train-networks.js';

export interface EarlierModel extends TrainedTwin {
  /** The model folder, as the user gave it. */
  name: string;
  version: string;
}

/** What a training went on from. Each record lists category values by the name of their column. */
export interface CatchUp {
  /** The version of the earlier model. */
  version: string;
  /** The values that only the new play has. */
  added: Record<string, string[]>;
  /** The values whose rows the cheat detector sets aside, because the new play lacks them. The twin still knows them. */
  absent: Record<string, string[]>;
}

/** The features sample the history at lags that suit the model's rows, and do not suit rows this much closer or wider. */
const MAX_SPACING_RATIO = 1.5;

/** Reads everything at once, so the new version may go into the same folder. */
export async function readEarlierModel(folder: Resource): Promise<EarlierModel> {
  // Only a game server is given a model that has no stored networks.
  const { version, stored } = await openTwinModel(folder);
  const { manifest } = stored!;
  const weights: Weights = {};
  const networks = AI_NAMES.flatMap((name) => NETWORKS_BY_AIM[name].names);
  for (const name of weightsNames(manifest, networks)) weights[name] = await stored!.read(name);
  return { name: folder.name, version, manifest, weights };
}

/** The networks know a column by its index, so the recording's columns are put in the order of the model's. */
export function inColumnOrderOf(model: Layout, recording: Recording): Recording {
  const { layout } = recording;
  const names = columnSpecs(layout).map(({ name }) => name);
  const sources = columnSpecs(model).map(({ name }) => names.indexOf(name));
  const reorder = <Item>(items: Item[]): Item[] => sources.map((source) => items[source]!);
  const reorderMatch = (match: RecordedMatch): RecordedMatch => ({
    ...match,
    categories: reorder(match.categories),
    players: match.players.map((rows) => ({ ...rows, columns: reorder(rows.columns) })),
  });
  return {
    ...recording,
    // Spreading keeps the order of the first object's keys, and the values of the second's.
    layout: {
      ...layout,
      inputs: { ...model.inputs, ...layout.inputs },
      state: { ...model.state, ...layout.state },
    },
    matches: recording.matches.map((entry) => ({
      ...entry,
      load: async () => reorderMatch(await entry.load()),
    })),
    close: () => recording.close(),
  };
}

/**
 * The earlier model's profile, with the new play's categories added after its own, so that every code keeps its meaning.
 * A value that the new play lacks is marked as absent if its column `needsNewPlay`.
 */
export function extendProfile(
  { name, manifest }: EarlierModel,
  measured: DataProfile,
  needsNewPlay: (column: number) => boolean = () => true,
): DataProfile {
  const { spacing, teleportSpeed, vocabularies } = manifest.outline;
  if (Math.max(spacing / measured.spacing, measured.spacing / spacing) > MAX_SPACING_RATIO)
    throw new InputError(
      `${name}: the model was trained on rows that are ${spacing} ticks apart, and those of the new play are ${measured.spacing}. Train without --from.`,
    );
  const speeds = [teleportSpeed, measured.teleportSpeed].filter((speed) => speed !== null);
  const added = measured.vocabularies.map((texts, at) =>
    texts.filter((text) => !vocabularies[at]!.includes(text)),
  );
  return {
    spacing,
    teleportSpeed: speeds.length > 0 ? Math.max(...speeds) : null,
    vocabularies: vocabularies.map((texts, at) => [...texts, ...added[at]!]),
    absent: vocabularies.map((texts, at) =>
      texts.flatMap((text, code) =>
        needsNewPlay(at) && !measured.vocabularies[at]!.includes(text) ? code : [],
      ),
    ),
  };
}

export function describeCatchUp({ version, manifest }: EarlierModel, extended: DataProfile): CatchUp {
  const byColumn = (valuesOf: (texts: string[], at: number) => string[]): Record<string, string[]> =>
    Object.fromEntries(
      columnSpecs(manifest.layout)
        .map(({ name, at }) => [name, valuesOf(extended.vocabularies[at]!, at)] as const)
        .filter(([, values]) => values.length > 0),
    );
  return {
    version,
    added: byColumn((texts, at) => texts.slice(manifest.outline.vocabularies[at]!.length)),
    absent: byColumn((texts, at) => extended.absent![at]!.map((code) => texts[code]!)),
  };
}
