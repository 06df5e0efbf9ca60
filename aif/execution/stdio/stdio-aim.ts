import type { PortSpec } from '../../communication/links/output-port.js';
import type { AimNode, AimProgram } from '../../metadata/graph.js';
import { suggest } from '../../platform/errors.js';
import { type Aim, type AimDefinition, defineAim, type Hooks } from '../aim.js';
import {
  type ActionHandlers,
  portActions,
  requestActions,
  runActions,
  timerActions,
} from './action-handlers.js';
import type { Action } from './action.js';
import { printMessage, printObject, printState } from './json-form.js';
import { type EventFields, StdioSession } from './stdio-session.js';

const STDIO_PROTOCOL_VERSION = 1;
const DEFAULT_LIVENESS_MS = 10_000;
/**
 * Back-pressure begins after this many actions in one event. Up to then a program never waits for a reader, so a
 * pause or a swap need not wait for one either.
 */
const FLOOD_ACTIONS = 64;

function toEventFields(fields: object): EventFields {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, JSON.stringify(value)]));
}

/** The fields of the `hello` event. */
function helloFields(aim: Aim, node: AimNode): object {
  const ports = (specs: PortSpec[]): object[] =>
    specs.map(({ name, type, typeName, isKeyed }) => ({ name, type, typeName, isKeyed }));
  const resources = Object.keys(node.resources).map((parameter) => {
    const { name, isFolder, hash, files } = aim.access.open(parameter)!;
    return [parameter, { name, isFolder, hash, files }] as const;
  });
  return {
    protocol: STDIO_PROTOCOL_VERSION,
    name: aim.name,
    replica: aim.replica,
    params: aim.params,
    clock: aim.clock.mode,
    inputs: ports(node.inputs),
    outputs: ports(node.outputs),
    resources: Object.fromEntries(resources),
  };
}

/** Adapts one instance of a program to the SDK: hooks and messages become events, and actions become calls. */
export class ProgramAim {
  readonly session: StdioSession;
  private readonly actionHandlers: ActionHandlers;
  private hello: { hasSnapshot: boolean } | undefined;
  private saved: { state: unknown } | undefined;

  constructor(
    private readonly aim: Aim,
    private readonly node: AimNode,
    program: AimProgram,
  ) {
    const livenessMs = node.livenessMs ?? DEFAULT_LIVENESS_MS;
    this.session = new StdioSession(aim, program, node, livenessMs, (action) => this.perform(action));
    this.actionHandlers = {
      hello: (action) => this.onHello(action),
      state: ({ fields }) => (this.saved = { state: fields['state'] }),
      ...portActions(aim, node, () => this.session.actionCount > FLOOD_ACTIONS),
      ...timerActions(aim, (name, index) => this.session.sendEvent('timer', toEventFields({ name, index }))),
      ...runActions(aim),
    };
    for (const [name, answer] of Object.entries(requestActions(aim))) {
      this.actionHandlers[name] = (action) => this.session.reply(action, () => answer(action));
    }
  }

  async setUp(): Promise<Hooks> {
    const { aim, node, session } = this;
    await session.sendEvent('hello', toEventFields(helloFields(aim, node)));
    if (!this.hello) {
      throw new Error(
        `it must answer "hello" with {"action": "hello", "protocol": ${STDIO_PROTOCOL_VERSION}} before "done"`,
      );
    }
    for (const { name: port, type } of node.inputs) {
      aim.on(port, (message, info) =>
        session.sendEvent('message', {
          ...toEventFields({ port, ...info }),
          message: printMessage(type, message),
        }),
      );
    }
    return {
      start: () => session.sendEvent('start', { lastSent: this.printLastSent() }),
      stop: () => session.sendEvent('stop'),
      pause: () => session.sendEvent('pause'),
      resume: () => session.sendEvent('resume'),
      period: (index) => session.sendEvent('period', toEventFields({ index })),
      ...(this.hello.hasSnapshot && {
        snapshot: () => this.snapshot(),
        restore: (state) => session.sendEvent('restore', { state: printState(state) }),
      }),
    };
  }

  private perform(action: Action): unknown {
    const { name } = action;
    if (Object.hasOwn(this.actionHandlers, name)) return this.actionHandlers[name]!(action);
    throw new Error(
      `"${name}" is not an action. ${suggest(name, ['done', ...Object.keys(this.actionHandlers)])}`,
    );
  }

  private onHello(action: Action): void {
    const version = action.required('protocol', 'number');
    if (version !== STDIO_PROTOCOL_VERSION) {
      throw new Error(
        `it speaks version ${version} of the stdio protocol, and this runtime speaks ${STDIO_PROTOCOL_VERSION}`,
      );
    }
    this.hello = { hasSnapshot: action.optional('snapshot', 'boolean') ?? false };
  }

  private async snapshot(): Promise<unknown> {
    const earlier = this.saved;
    await this.session.sendEvent('snapshot');
    if (this.saved !== earlier || this.session.hasExited) return this.saved?.state;
    throw new Error('it must answer "snapshot" with {"action": "state", "state": ...} before "done"');
  }

  private printLastSent(): string {
    return printObject(
      this.node.outputs.flatMap(({ name, type }): [string, string][] => {
        const message = this.aim.lastSent(name);
        return message === undefined ? [] : [[name, printMessage(type, message)]];
      }),
    );
  }
}

/** An AIM that sends each of its events to a program, as a line of JSON. docs/protocols.md defines the protocol. */
export function stdioAim(node: AimNode, program: AimProgram): AimDefinition {
  return defineAim((aim) => new ProgramAim(aim, node, program).setUp());
}
