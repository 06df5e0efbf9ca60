import { randomBytes } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { RunResult, WorkflowRun } from '../../control/workflow-run.js';
import { codeOf, InputError, isInputError, messageOf } from '../../platform/errors.js';
import { hasForeignOrigin, hasLoopbackHost, isSameSecret } from '../../platform/http/guards.js';
import { listen } from '../../platform/http/listen.js';
import { beginResponse, respond, servePackageFile } from '../../platform/http/pages.js';
import { ACTIONS } from './actions.js';
import { drawGraph } from './draw-graph.js';
import type { Instruments } from './instrument.js';
import { LiveFeed, MAX_PAGES } from './live-feed.js';
import type { LogTail } from './log-tail.js';
import { ProbeManager } from './probe-manager.js';
import type { ApiResponse } from './protocol.js';

const HOST = '127.0.0.1';
const STATIC_FOLDERS = ['web/dashboard', 'web/common'];
export const MAX_BODY_BYTES = 16 * 1024;
export const MAX_OPEN_ACTIONS = 4;
const MAX_CONNECTIONS = 64;
/** How long a request may take to arrive. */
const REQUEST_TIMEOUT_MS = 10_000;

const PORT_ERRORS: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Choose another, or give --ui alone for any free one',
  EACCES: 'permission denied. Choose a port above 1023',
};

/** Parses the option `ui` into a port number. 0 means any free port. */
export function dashboardPort(ui: true | number | string): number {
  if (ui === true) return 0;
  if (/^\d{1,5}$/.test(String(ui)) && Number(ui) < 65_536) return Number(ui);
  throw new InputError(`--ui: "${ui}" is not a port. Give one up to 65535, or --ui alone for any free one.`);
}

function sendMessage(response: ServerResponse, status: number, message: string): void {
  respond(response, status, 'answer.json', JSON.stringify({ message } satisfies ApiResponse));
}

/** Rejects a request and closes its connection, so that the rest of the request is never read. */
function refuse(response: ServerResponse, status: number, message: string): void {
  sendMessage(response.setHeader('Connection', 'close'), status, message);
}

/**
 * The HTTP server of one run's dashboard, on loopback. The page's static files are public, and the API needs the
 * token.
 */
export class Dashboard {
  readonly probes: ProbeManager;

  private readonly token = randomBytes(24).toString('base64url');
  private readonly feed: LiveFeed;
  private readonly closing = new AbortController();
  private readonly server = createServer(
    {
      headersTimeout: REQUEST_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
      connectionsCheckingInterval: REQUEST_TIMEOUT_MS,
    },
    (request, response) =>
      void this.serve(request, response).catch((error: unknown) => {
        if (response.headersSent) response.destroy();
        else sendMessage(response, isInputError(error) ? 400 : 409, messageOf(error));
      }),
  );
  private drawings: Promise<string> | undefined;
  private openActions = 0;

  constructor(
    private readonly run: WorkflowRun,
    { name, logs, instruments }: { name: string; logs: LogTail; instruments?: Instruments },
  ) {
    this.probes = new ProbeManager(run, instruments?.(run.graph) ?? []);
    this.feed = new LiveFeed({ name, run, logs, probes: this.probes });
    this.server.maxConnections = MAX_CONNECTIONS;
  }

  /** Starts listening, and returns the link. The token is in the URL's fragment, which a browser sends to no server. */
  async listen(port: number): Promise<string> {
    const address = await listen(this.server, HOST, port).catch(({ cause }: Error) => {
      const reason = PORT_ERRORS[codeOf(cause) ?? ''] ?? messageOf(cause);
      throw new InputError(`--ui ${port}: ${reason}.`, { cause });
    });
    // A later error, such as a connection that could not be accepted, is no reason to fail the run.
    this.server.on('error', () => undefined);
    return `http://${address}/#token=${this.token}`;
  }

  async close(result: RunResult): Promise<void> {
    this.closing.abort();
    this.server.close();
    await this.feed.close(result);
    this.server.closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, method, url = '' } = request;
    const path = url.split('?')[0]!;
    if (!hasLoopbackHost(headers))
      return refuse(response, 403, `The dashboard answers only as ${HOST} or localhost.`);
    if (hasForeignOrigin(headers)) return refuse(response, 403, 'The dashboard answers only its own page.');
    const isApi = path.startsWith('/api/');
    if (isApi && !isSameSecret(headers.authorization ?? '', `Bearer ${this.token}`))
      return refuse(
        response,
        401,
        'The token is missing or wrong. Open the link that "aif run --ui" printed.',
      );
    const allowed = ACTIONS.has(path) ? 'POST' : 'GET';
    if (method !== allowed) return refuse(response.setHeader('Allow', allowed), 405, `Use ${allowed} here.`);
    if (!isApi)
      return servePackageFile(response, path === '/' ? '/web/dashboard/index.html' : path, STATIC_FOLDERS);
    if (ACTIONS.has(path)) return this.handleAction(path, request, response);
    if (path === '/api/live') return this.stream(response);
    if (path !== '/api/graph') return refuse(response, 404, 'There is no such call.');
    this.drawings ??= drawGraph(this.run.graph, this.closing.signal);
    respond(response, 200, 'graph.json', await this.drawings);
  }

  private stream(response: ServerResponse): void {
    if (this.feed.isFull)
      return refuse(response, 429, `${MAX_PAGES} pages of this run are open already. Close one.`);
    beginResponse(response, 200, '').flushHeaders();
    this.feed.add(response);
  }

  private async handleAction(
    path: string,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const length = request.headers['content-length'];
    if (length === undefined) return refuse(response, 411, 'Give a Content-Length.');
    if (Number(length) > MAX_BODY_BYTES)
      return refuse(response, 413, `A request may have at most ${MAX_BODY_BYTES} bytes.`);
    if (this.openActions >= MAX_OPEN_ACTIONS)
      return refuse(response, 429, `${MAX_OPEN_ACTIONS} actions are under way. Wait for one to end.`);
    const clientClosed = new AbortController();
    response.on('close', () => clientClosed.abort());
    this.openActions++;
    try {
      const body = Buffer.concat((await request.toArray()) as Buffer[]);
      sendMessage(response, 200, await ACTIONS.get(path)!(this.run, body, clientClosed.signal));
    } finally {
      this.openActions--;
    }
  }
}
