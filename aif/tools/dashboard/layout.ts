// Lays out a workflow's graph with Graphviz. Only the coordinates are used: the page draws the graph itself.
import type { Graph as VizGraph, Viz } from '@viz-js/viz';
import { WORKFLOW_INPUT, WORKFLOW_OUTPUT } from '../../metadata/graph.js';
import { withoutReplicas } from '../../metadata/select-aims.js';
import type { Drawing, DrawingPoint, PortRef, Rectangle } from './protocol.js';

interface InputBox {
  label: string;
  aims: string[];
  /** The composites around the box, outermost first. */
  path: string[];
}

interface InputArrow {
  /** The indexes of the boxes that the arrow leaves and enters. */
  tail: number;
  head: number;
  isLossy: boolean;
  links: { from: PortRef; to: PortRef }[];
}

/** A workflow's boxes and arrows, before they have coordinates. */
export interface LayoutInput {
  boxes: InputBox[];
  arrows: InputArrow[];
}

/** The fields of Graphviz's `json0` output that we read. `bb` is a bounding box, and `lp` a label's position. */
interface GraphvizOutput {
  bb: string;
  objects?: { name: string; bb?: string; pos?: string; width?: string; height?: string }[];
  edges?: { id: string; pos: string; lp: string }[];
}

const MAX_LABEL_LENGTH = 24;
const POINTS_PER_INCH = 72;
/** Sizes are in points, which the page draws as pixels. */
const CHARACTER_WIDTH = 9;
const LABEL_PADDING = 32;
const AIM_BOX = { minWidth: 112, height: 48 };
const PORT_BOX = { minWidth: 0, height: 28 };

function truncate(label: string): string {
  const characters = [...label];
  return characters.length > MAX_LABEL_LENGTH
    ? `${characters.slice(0, MAX_LABEL_LENGTH - 1).join('')}…`
    : label;
}

/** Merges the replicas of an AIM into one box, and all links between two boxes into one arrow. */
export function toLayoutInput(
  aims: string[],
  links: { from: PortRef; to: PortRef; isLossless: boolean }[],
): LayoutInput {
  const boxes: InputBox[] = [];
  const indexes = new Map<string, number>();
  const boxOf = ({ aim, port }: PortRef): number => {
    const isPort = aim === WORKFLOW_INPUT || aim === WORKFLOW_OUTPUT;
    const path = isPort ? [port] : withoutReplicas(aim).split('/');
    const key = JSON.stringify([isPort && aim, path]);
    if (!indexes.has(key)) {
      indexes.set(key, boxes.length);
      boxes.push({ label: truncate(path.at(-1)!), aims: [], path: path.slice(0, -1) });
    }
    return indexes.get(key)!;
  };
  for (const aim of aims) boxes[boxOf({ aim, port: '' })]!.aims.push(aim);
  for (const box of boxes) if (box.aims.length > 1) box.label += ` ×${box.aims.length}`;
  const arrows = new Map<string, InputArrow>();
  for (const { from, to, isLossless } of links) {
    const tail = boxOf(from);
    const head = boxOf(to);
    const arrow = arrows.get(`${tail} ${head}`) ?? { tail, head, isLossy: true, links: [] };
    arrow.isLossy &&= !isLossless;
    arrow.links.push({ from, to });
    arrows.set(`${tail} ${head}`, arrow);
  }
  return { boxes, arrows: [...arrows.values()] };
}

function nodeAttributesOf({ label, aims }: InputBox): { width: number; height: number } {
  const { minWidth, height } = aims.length > 0 ? AIM_BOX : PORT_BOX;
  const width = Math.max(minWidth, LABEL_PADDING + label.length * CHARACTER_WIDTH);
  return { width: width / POINTS_PER_INCH, height: height / POINTS_PER_INCH };
}

/**
 * Nests the boxes in one cluster for each composite, and appends each cluster's label to `composites`. Graphviz
 * gets only sizes and generated names, so that none of the user's text can be read as syntax.
 */
function toCluster(boxes: [index: number, box: InputBox][], depth: number, composites: string[]): VizGraph {
  const nodes = boxes
    .filter(([, { path }]) => path.length === depth)
    .map(([index, box]) => ({ name: `n${index}`, attributes: nodeAttributesOf(box) }));
  const compositeNames = new Set(boxes.flatMap(([, { path }]) => path[depth] ?? []));
  const subgraphs = [...compositeNames].map((name) => {
    const label = truncate(name);
    const clusterIndex = composites.length;
    composites.push(label);
    const members = boxes.filter(([, { path }]) => path[depth] === name);
    return {
      name: `cluster${clusterIndex}`,
      // The placeholder reserves room for the real label.
      graphAttributes: { label: 'x'.repeat(label.length + 2) },
      ...toCluster(members, depth + 1, composites),
    };
  });
  return { nodes, subgraphs };
}

export function layOut(viz: Viz, { boxes, arrows }: LayoutInput, rankdir: 'LR' | 'TB'): Drawing {
  const composites: string[] = [];
  const graph: VizGraph = {
    graphAttributes: { rankdir, ranksep: 0.2, nodesep: 0.2 },
    nodeAttributes: { shape: 'box', fixedsize: true, label: '' },
    // The label reserves room for the message rate that the page shows on each arrow.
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
  // Graphviz's y axis points up, and the page's points down.
  const point = (text: string): DrawingPoint => [numbers(text)[0]!, height - numbers(text)[1]!];
  const objectsByName = new Map(objects.map((object) => [object.name, object]));
  const clusterBounds = (name: string): Rectangle => {
    const [left = 0, bottom = 0, right = 0, top = 0] = numbers(objectsByName.get(name)!.bb!);
    return { x: left, y: height - top, width: right - left, height: top - bottom };
  };
  const nodeBounds = (name: string): Rectangle => {
    const node = objectsByName.get(name)!;
    const [x, y] = point(node.pos!);
    const nodeWidth = Number(node.width) * POINTS_PER_INCH;
    const nodeHeight = Number(node.height) * POINTS_PER_INCH;
    return { x: x - nodeWidth / 2, y: y - nodeHeight / 2, width: nodeWidth, height: nodeHeight };
  };
  return {
    width,
    height,
    composites: composites.map((label, at) => ({ label, ...clusterBounds(`cluster${at}`) })),
    boxes: boxes.map(({ label, aims }, at) => ({ label, aims, ...nodeBounds(`n${at}`) })),
    arrows: edges.map(({ id, pos, lp }) => {
      // An edge's position is "e,TIP", followed by the control points of its spline.
      const [tip, ...curve] = pos.replace(/^e,/, '').split(' ').map(point);
      const { isLossy, links } = arrows[Number(id)]!;
      return { curve, tip: tip!, labelAt: point(lp), isLossy, links };
    }),
  };
}
