import type { Graph as VizGraph, Viz } from '@viz-js/viz';
import { WORKFLOW_INPUT, WORKFLOW_OUTPUT } from '../../metadata/graph.js';
import { withoutReplicas } from '../../metadata/select-aims.js';
import type { Drawing, DrawingPoint, PortRef, Rectangle } from './protocol.js';

/** A workflow's boxes and arrows, before they have places. */
export interface LayoutInput {
  /** `path` holds the composites around a box, outermost first. */
  boxes: { label: string; aims: string[]; path: string[] }[];
  arrows: { tail: number; head: number; isLossy: boolean; links: { from: PortRef; to: PortRef }[] }[];
}

/** Graphviz's `json0`, as far as it is read here. */
interface GraphvizOutput {
  bb: string;
  objects?: { name: string; bb?: string; pos?: string; width?: string; height?: string }[];
  edges?: { id: string; pos: string; lp: string }[];
}

const MAX_LABEL_LENGTH = 24;
const POINTS_PER_INCH = 72;
const CHARACTER_WIDTH = 9;

function truncate(label: string): string {
  const characters = [...label];
  return characters.length > MAX_LABEL_LENGTH
    ? `${characters.slice(0, MAX_LABEL_LENGTH - 1).join('')}…`
    : label;
}

export function toLayoutInput(
  aims: string[],
  links: { from: PortRef; to: PortRef; isLossless: boolean }[],
): LayoutInput {
  const boxes: LayoutInput['boxes'] = [];
  const indexes = new Map<string, number>();
  const boxOf = ({ aim, port }: PortRef): number => {
    const isPort = aim === WORKFLOW_INPUT || aim === WORKFLOW_OUTPUT;
    const path = isPort ? [port] : withoutReplicas(aim).split('/');
    const key = JSON.stringify([isPort && aim, path]);
    if (!indexes.has(key))
      indexes.set(key, boxes.push({ label: truncate(path.at(-1)!), aims: [], path: path.slice(0, -1) }) - 1);
    return indexes.get(key)!;
  };
  for (const aim of aims) boxes[boxOf({ aim, port: '' })]!.aims.push(aim);
  for (const box of boxes) if (box.aims.length > 1) box.label += ` ×${box.aims.length}`;
  const arrows = new Map<string, LayoutInput['arrows'][number]>();
  for (const { from, to, isLossless } of links) {
    const [tail, head] = [boxOf(from), boxOf(to)];
    const arrow = arrows.get(`${tail} ${head}`) ?? { tail, head, isLossy: true, links: [] };
    arrow.isLossy &&= !isLossless;
    arrow.links.push({ from, to });
    arrows.set(`${tail} ${head}`, arrow);
  }
  return { boxes, arrows: [...arrows.values()] };
}

/** Graphviz gets sizes and made-up names, and none of the user's text. `composites` gains each cluster's label. */
function toCluster(
  boxes: [number, LayoutInput['boxes'][number]][],
  depth: number,
  composites: string[],
): VizGraph {
  const inner = new Set(boxes.flatMap(([, { path }]) => path[depth] ?? []));
  return {
    nodes: boxes
      .filter(([, { path }]) => path.length === depth)
      .map(([at, { label, aims }]) => {
        const width = Math.max(aims.length > 0 ? 112 : 0, 32 + label.length * CHARACTER_WIDTH);
        const height = aims.length > 0 ? 48 : 28;
        return {
          name: `n${at}`,
          attributes: { width: width / POINTS_PER_INCH, height: height / POINTS_PER_INCH },
        };
      }),
    subgraphs: [...inner].map((name) => ({
      name: `cluster${composites.push(truncate(name)) - 1}`,
      graphAttributes: { label: 'x'.repeat(truncate(name).length + 2) },
      ...toCluster(
        boxes.filter(([, { path }]) => path[depth] === name),
        depth + 1,
        composites,
      ),
    })),
  };
}

export function layOut(viz: Viz, { boxes, arrows }: LayoutInput, rankdir: 'LR' | 'TB'): Drawing {
  const composites: string[] = [];
  const graph: VizGraph = {
    graphAttributes: { rankdir, ranksep: 0.2, nodesep: 0.2 },
    nodeAttributes: { shape: 'box', fixedsize: true, label: '' },
    edgeAttributes: { label: '000/s', fontsize: 12, arrowsize: 0.7 },
    edges: arrows.map(({ tail, head }, id) => ({ tail: `n${tail}`, head: `n${head}`, attributes: { id } })),
    ...toCluster([...boxes.entries()], 0, composites),
  };
  const {
    bb,
    objects = [],
    edges = [],
  } = JSON.parse(viz.renderString(graph, { format: 'json0' })) as GraphvizOutput;
  const numbers = (text: string): number[] => text.split(',').map(Number);
  const [, , width = 0, height = 0] = numbers(bb);
  // Graphviz's y runs upwards.
  const point = (text: string): DrawingPoint => [numbers(text)[0]!, height - numbers(text)[1]!];
  const objectsByName = new Map(objects.map((object) => [object.name, object]));
  const clusterBounds = (name: string): Rectangle => {
    const [left = 0, bottom = 0, right = 0, top = 0] = numbers(objectsByName.get(name)!.bb!);
    return { x: left, y: height - top, width: right - left, height: top - bottom };
  };
  const nodeBounds = (name: string): Rectangle => {
    const node = objectsByName.get(name)!;
    const [[x, y], wide, high] = [
      point(node.pos!),
      +node.width! * POINTS_PER_INCH,
      +node.height! * POINTS_PER_INCH,
    ];
    return { x: x - wide / 2, y: y - high / 2, width: wide, height: high };
  };
  return {
    width,
    height,
    composites: composites.map((label, at) => ({ label, ...clusterBounds(`cluster${at}`) })),
    boxes: boxes.map(({ label, aims }, at) => ({ label, aims, ...nodeBounds(`n${at}`) })),
    arrows: edges.map(({ id, pos, lp }) => {
      const [tip, ...curve] = pos.replace(/^e,/, '').split(' ').map(point);
      const { isLossy, links } = arrows[Number(id)]!;
      return { curve, tip: tip!, labelAt: point(lp), isLossy, links };
    }),
  };
}
