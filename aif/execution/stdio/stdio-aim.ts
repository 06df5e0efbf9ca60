import type { PortSpec } from '../../communication/output-port.js';
import type { AimNode, Program } from '../../metadata/graph.js';
import { suggest } from '../../platform/errors.js';
import { type Aim, type AimDefinition, defineAim, type Hooks } from '../aim.js';
import type { Action } from './action.js';
import { type Performers, portActions, requests, runActions, timerActions } from './actions.js';
import { Conversation, type EventFields } from './conversation.js';
import { printMessage, printObject, printState } from './json-form.js';

export const STDIO_PROTOCOL_VERSION = 1;
const DEFAULT_LIVENESS_MS = 10_000;
/** A shorter answer never waits for a reader, so that a pause or a swap need not wait for one either. */
const FLOOD_ACTIONS = 64;

function printed(fields: object): EventFields {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, JSON.stringify(value)]));
}

function describe(aim: Aim, node: AimNode): object {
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

/** One instance of a program, as the SDK sees it. */
export class ProgramAim {
  readonly conversation: Conversation;
  private readonly performers: Performers;
  private greeting: { hasSnapshot: boolean } | undefined;
  private saved: { state: unknown } | undefined;

  constructor(
    private readonly aim: Aim,
    private readonly node: AimNode,
    program: Program,
  ) {
    const livenessMs = node.livenessMs ?? DEFAULT_LIVENESS_MS;
    this.conversation = new Conversation(aim, program, node, livenessMs, (action) => this.perform(action));
    this.performers = {
      hello: (action) => this.greet(action),
      state: ({ fields }) => (this.saved = { state: fields['state'] }),
      ...portActions(aim, node, () => this.conversation.actionCount > FLOOD_ACTIONS),
      ...timerActions(aim, (name, index) => this.conversation.tell('timer', printed({ name, index }))),
      ...runActions(aim),
    };
    for (const [name, answer] of Object.entries(requests(aim))) {
      this.performers[name] = (action) => this.conversation.reply(action, () => answer(action));
    }
  }

  async setUp(): Promise<Hooks> {
    const { aim, node, conversation } = this;
    await conversation.tell('hello', printed(describe(aim, node)));
    if (!this.greeting) {
      throw new Error(
        `it must answer "hello" with {"action": "hello", "protocol": ${STDIO_PROTOCOL_VERSION}} before "done"`,
      );
    }
    for (const { name: port, type } of node.inputs) {
      aim.on(port, (message, info) =>
        conversation.tell('message', { ...printed({ port, ...info }), message: printMessage(type, message) }),
      );
    }
    return {
      start: () => conversation.tell('start', { lastSent: this.printLastSent() }),
      stop: () => conversation.tell('stop'),
      pause: () => conversation.tell('pause'),
      resume: () => conversation.tell('resume'),
      period: (index) => conversation.tell('period', printed({ index })),
      ...(this.greeting.hasSnapshot && {
        snapshot: () => this.snapshot(),
        restore: (state) => conversation.tell('restore', { state: printState(state) }),
      }),
    };
  }

  private perform(action: Action): unknown {
    const { name } = action;
    if (Object.hasOwn(this.performers, name)) return this.performers[name]!(action);
    throw new Error(
      `"${name}" is not an action. ${suggest(name, ['done', ...Object.keys(this.performers)])}`,
    );
  }

  private greet(action: Action): void {
    const version = action.required('protocol', 'number');
    if (version !== STDIO_PROTOCOL_VERSION) {
      throw new Error(
        `it speaks version ${version} of the stdio protocol, and this runtime speaks ${STDIO_PROTOCOL_VERSION}`,
      );
    }
    this.greeting = { hasSnapshot: action.optional('snapshot', 'boolean') ?? false };
  }

  private async snapshot(): Promise<unknown> {
    const earlier = this.saved;
    await this.conversation.tell('snapshot');
    if (this.saved !== earlier || this.conversation.hasExited) return this.saved?.state;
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

/** An AIM that hands each of its events to a program, as a line of JSON. docs/stdio-protocol.md is the definition. */
export function stdioAim(node: AimNode, program: Program): AimDefinition {
  return defineAim((aim) => new ProgramAim(aim, node, program).setUp());
}
