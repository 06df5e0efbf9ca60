import type { Aim } from '../../aif/sdk/index.js';
import { checkColumns } from '../game/check-layout.js';
import { type ColumnSpec, columnSpecs } from '../game/columns.js';
import type { Layout } from '../game/layout.generated.js';
import { type GameParams, type Games, loadGame } from '../game/loader/open-game.js';
import { LAYOUT_FILE, parseLayoutFile } from '../recordings/layout-file.js';
import { readLayout } from '../recordings/read-tracks.js';
import type { BackendChoice } from '../twin/layers/backend.js';
import { openTwinModel, type TwinModel } from '../twin/model-files/model.js';
import { InlineTwin } from '../twin/twin.js';

/** The game that a sidecar serves. */
export interface ServedGame {
  layout: Layout;
  /** In the order of `layout`, which may differ from the model's order. */
  columns: ColumnSpec[];
  /** The longest gap, in ticks, across which a player is remembered and can be predicted. */
  maxAhead: number;
  /**
   * A twin with no networks. It builds the scenes, and predicts with the classic methods when the twin's AIMs
   * do not answer.
   */
  classic: InlineTwin;
}

export function servedGame(
  layout: Layout,
  model?: Pick<TwinModel, 'layout' | 'measured' | 'version'>,
): ServedGame {
  const classic = new InlineTwin(model ?? { layout });
  return { layout, columns: columnSpecs(layout), maxAhead: classic.format.timing.maxAhead, classic };
}

export interface TwinParams extends GameParams {
  backend?: BackendChoice;
}

type TwinAim = Pick<Aim<{ params: TwinParams }>, 'params' | 'access'>;

/** Reads the `layout` parameter, which names a recording.json or its folder. */
async function givenLayout({ access }: TwinAim): Promise<Layout | undefined> {
  const source = access.open('layout');
  if (!source) return undefined;
  const layout = source.isFolder
    ? await readLayout(source)
    : parseLayoutFile(source.name, await source.read()).layout;
  checkColumns(source.describe(LAYOUT_FILE), layout);
  return layout;
}

/**
 * Opens the game that an AIM's `model`, `layout` and `game` parameters describe. It loads neither
 * TensorFlow.js nor weights.
 */
export async function openServedGame(aim: TwinAim, games: Games): Promise<ServedGame> {
  const folder = aim.access.open('model');
  const layout = await givenLayout(aim);
  const model = folder && (await openTwinModel(folder, { layout }));
  return servedGame(layout ?? model?.layout ?? (await loadGame(aim, games)).layout, model);
}
