import type { AimView, Drawing, Drawings } from '../../aif/tools/dashboard/protocol.js';
import { figure, setText, shape, TONES } from './parts.js';

const MARGIN = 6;
/** Any smaller, and its text could not be read. The graph then scrolls. */
const MIN_SCALE = 0.65;
const MAX_SCALE = 1.1;
const WORST_FIRST = ['bad', 'warn', 'idle', 'good'];

type Aims = Map<string, AimView>;
type Painter = (aims: Aims, chosen: string | undefined) => void;

/** An output counts once, however many replicas read it. The workflow's own input is counted at its reader. */
function rateOf({ links }: Drawing['arrows'][number], aims: Aims): number {
  const rates = links.map(({ from, to }): [string, number] => {
    const port = aims.has(from.aim)
      ? aims.get(from.aim)!.outputs.find(({ name }) => name === from.port)
      : aims.get(to.aim)?.inputs.find(({ name }) => name === to.port);
    return [JSON.stringify(from), port?.perSecond ?? 0];
  });
  return [...new Map(rates).values()].reduce((sum, rate) => sum + rate, 0);
}

function drawArrow(arrow: Drawing['arrows'][number]): [SVGElement, Painter] {
  const { curve, tip, labelAt, isLossy, links } = arrow;
  const [x, y] = curve.at(-1)!;
  const [dx, dy] = [(tip[0] - x) * 0.4, (tip[1] - y) * 0.4];
  const ports = new Set(links.map(({ from, to }) => `${from.port} → ${to.port}`));
  const label = shape('text', { x: labelAt[0], y: labelAt[1] });
  const group = shape(
    'g',
    { class: isLossy ? 'arrow lossy' : 'arrow' },
    shape('title', {}, [...ports].join('\n')),
    shape('path', { d: `M${curve[0]!.join()}C${curve.slice(1).join(' ')}` }),
    shape('polygon', { points: [tip, [x - dy, y + dx], [x + dy, y - dx]].join(' ') }),
    label,
  );
  const paint: Painter = (aims, chosen) => {
    const rate = rateOf(arrow, aims);
    setText(label, rate > 0 ? `${figure(rate)}/s` : '');
    group.classList.toggle('flowing', rate > 0);
    group.classList.toggle(
      'chosen',
      links.some(({ from, to }) => from.aim === chosen || to.aim === chosen),
    );
  };
  return [group, paint];
}

function drawBox(box: Drawing['boxes'][number], choose: (aim: string) => void): [SVGElement, Painter] {
  const { x, y, width, height, label, aims: names } = box;
  const [middle, isPort] = [x + width / 2, names.length === 0];
  const outline = shape('rect', { x, y, width, height, rx: isPort ? height / 2 : 8 });
  const name = shape('text', { x: middle, y: y + (isPort ? height / 2 : 16) }, label);
  if (isPort) return [shape('g', { class: 'port' }, outline, name), () => undefined];
  const status = shape('text', { class: 'status', x: middle, y: y + 34 });
  const group = shape(
    'g',
    { role: 'button', tabindex: 0 },
    shape('title', {}, names[0]!),
    outline,
    name,
    status,
  );
  group.onclick = () => choose(names[0]!);
  group.onkeydown = ({ key }) => (key === 'Enter' ? choose(names[0]!) : undefined);
  const paint: Painter = (aims, chosen) => {
    const own = names.flatMap((each) => aims.get(each) ?? []);
    const rank = ({ state }: AimView): number => WORST_FIRST.indexOf(TONES[state]);
    const state = own.toSorted((a, b) => rank(a) - rank(b))[0]?.state ?? 'starting';
    const total = (key: 'inPerSecond' | 'outPerSecond'): string =>
      figure(Math.round(own.reduce((sum, aim) => sum + aim[key], 0)));
    setText(
      status,
      state === 'running' ? `${total('inPerSecond')} in · ${total('outPerSecond')} out` : state,
    );
    group.setAttribute(
      'class',
      `box ${TONES[state]}${names.some((each) => each === chosen) ? ' chosen' : ''}`,
    );
  };
  return [group, paint];
}

/** The workflow's graph, which runs across a wide window and down a narrow one. */
export class GraphView {
  private drawing: Drawing | undefined;
  private painters: Painter[] = [];
  private shown: Parameters<Painter> = [new Map(), undefined];

  constructor(
    private readonly root: HTMLElement,
    private readonly choose: (aim: string) => void,
  ) {}

  draw({ across, down }: Drawings): void {
    const fit = (): void => {
      const fits = across.width * MIN_SCALE <= this.root.clientWidth;
      const drawing = fits || across.width < down.width ? across : down;
      if (drawing !== this.drawing) this.build((this.drawing = drawing));
    };
    addEventListener('resize', fit);
    fit();
  }

  show(aims: AimView[], chosen: string | undefined): void {
    this.shown = [new Map(aims.map((aim) => [aim.name, aim])), chosen];
    for (const paint of this.painters) paint(...this.shown);
  }

  private build({ width, height, composites, boxes, arrows }: Drawing): void {
    const parts = [...arrows.map(drawArrow), ...boxes.map((box) => drawBox(box, this.choose))];
    const picture = shape(
      'svg',
      { viewBox: [-MARGIN, -MARGIN, width + 2 * MARGIN, height + 2 * MARGIN].join(' ') },
      ...composites.map(({ label, ...place }) =>
        shape(
          'g',
          { class: 'composite' },
          shape('rect', { ...place, rx: 10 }),
          shape('text', { x: place.x + 10, y: place.y + 13 }, label),
        ),
      ),
      ...parts.map(([part]) => part),
    );
    picture.style.minWidth = `${width * MIN_SCALE}px`;
    picture.style.maxWidth = `${width * MAX_SCALE}px`;
    this.root.replaceChildren(picture);
    this.painters = parts.map(([, paint]) => paint);
    for (const paint of this.painters) paint(...this.shown);
  }
}
