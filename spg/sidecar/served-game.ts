import type { Aim } from '../../aif/sdk/index.js';
import { checkColumns } from '../game/check-layout.js';
import { type ColumnSpec, columnSpecs } from '../game/columns.js';
import type { Layout } from '../game/layout.generated.js';
import { type GameParams, type Games, loadGame } from '../game/loader/open-game.js';
import { LAYOUT_FILE, parseLayoutFile } from '../recordings/layout-file.js';
import { readLayout } from '../recordings/read-tracks.js';
import { openTwinModel, type TwinModel } from '../twin/model/model.js';
import type { BackendChoice } from '../twin/network/backend.js';
import { InlineTwin } from '../twin/twin.js';

/** The game that a sidecar serves. */
export interface ServedGame {
  layout: Layout;
  /** In the order of `layout`, which may be another than the model's. */
  columns: ColumnSpec[];
  /** The longest gap that a player's history is kept for. */
  maxAhead: number;
  /** It writes the scenes, and has no networks: it answers only when the twin's own AIMs do not. */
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

/** The `layout` parameter: a recording.json, given as it is or by its folder. */
async function givenLayout({ access }: TwinAim): Promise<Layout | undefined> {
  const source = access.open('layout');
  if (!source) return undefined;
  const layout = source.isFolder
    ? await readLayout(source)
    : parseLayoutFile(source.name, await source.read()).layout;
  checkColumns(source.describe(LAYOUT_FILE), layout);
  return layout;
}

/** The game that an AIM's `model`, `layout` and `game` parameters stand for. It loads neither TensorFlow.js nor weights. */
export async function openServedGame(aim: TwinAim, games: Games): Promise<ServedGame> {
  const [folder, layout] = [aim.access.open('model'), await givenLayout(aim)];
  const model = folder && (await openTwinModel(folder, { layout }));
  return servedGame(layout ?? model?.layout ?? (await loadGame(aim, games)).layout, model);
}
