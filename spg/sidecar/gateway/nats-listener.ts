import { setTimeout } from 'node:timers/promises';
import { connect, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { decodeText, InputError, type Resource } from '../../../aif/sdk/index.js';
import { isNatsUrl, natsOptions } from '../nats-address.js';
import { errorReply, RequestError, tryParse } from '../protocol.js';
import type { Listener, RequestSink } from './listener.js';

const CONNECT_TIMEOUT_MS = 5000;
const RECONNECT_WAIT_MS = 250;
const LAST_FLUSH_MS = 1000;
const SUBJECT = /^[^\s.*>]+(\.[^\s.*>]+)*$/;

function respond(connection: NatsConnection, request: Msg, text: string): void {
  // A message with no reply subject only delivers its rows.
  if (!request.reply || connection.isClosed()) return;
  const bytes = Buffer.from(text);
  const limit = connection.info?.max_payload ?? Infinity;
  if (bytes.length <= limit) return void request.respond(bytes);
  const cause = `the reply is over the broker's ${limit} bytes. Ask for fewer players with "want", or raise its max_payload.`;
  const refusal = Buffer.from(errorReply(new RequestError('limit', '', cause), tryParse(text)));
  if (refusal.length <= limit) request.respond(refusal);
}

/** The broker's URL from the parameter `nats` or `natsFile`, or '' if neither is set. */
export async function natsUrl(given: string, file: Resource | undefined): Promise<string> {
  if (!file) return given;
  if (given !== '') throw new InputError('natsFile: "nats" is set too. Set one of them.');
  const url = decodeText(await file.read()).trim();
  if (isNatsUrl(url)) return url;
  throw new InputError(
    `${file.name}: does not hold a URL. Write one like nats://USER:PASSWORD@127.0.0.1:4222.`,
  );
}

async function connectToBroker(url: string): Promise<NatsConnection> {
  if (!isNatsUrl(url)) throw new InputError('nats: is not a URL. Write it like nats://127.0.0.1:4222.');
  // Unescaped, part of the password would be parsed as the host, and appear in the error below.
  if (/\/\/.*[/?#].*@/.test(url))
    throw new InputError('nats: write "/", "?" and "#" in a password or a token as %2F, %3F and %23.');
  if (/%(?![0-9a-f]{2}).*@/i.test(url))
    throw new InputError('nats: write "%" in a password or a token as %25.');
  try {
    return await connect({
      ...natsOptions(url),
      name: 'aif-sidecar',
      timeout: CONNECT_TIMEOUT_MS,
      maxReconnectAttempts: -1,
      reconnectTimeWait: RECONNECT_WAIT_MS,
    });
  } catch (error) {
    const cause = `cannot connect to ${new URL(url).host}: ${(error as Error).message}`;
    throw new InputError(`nats: ${cause}. Check that the server runs, and the URL's credentials.`, {
      cause: error,
    });
  }
}

/** Answers requests on a subject. `onLost` is called if the connection to the broker is lost for good. */
export async function openNatsListener(
  { nats: url, subject }: { nats: string; subject: string },
  sink: RequestSink,
  onLost: (error: Error) => void,
): Promise<Listener> {
  if (!SUBJECT.test(subject))
    throw new InputError(`subject: "${subject}" is not one NATS subject. Write it like aif.sidecar.`);
  const connection = await connectToBroker(url);
  const client = sink.openConnection('unordered');
  const reportLoss = (error: Error | void): void => {
    if (error) onLost(new Error(`nats: ${error.message}`, { cause: error }));
  };
  connection.subscribe(subject, {
    callback(error, request) {
      if (error) return reportLoss(error);
      const { buffer, byteOffset, length } = request.data;
      sink.submit(client, Buffer.from(buffer, byteOffset, length), (text) =>
        respond(connection, request, text),
      );
    },
  });
  void connection.closed().then(reportLoss);
  await connection.flush();
  return {
    address: `${natsOptions(url).servers}, subject ${subject}`,
    async close() {
      // A flush never resolves while the broker is down, so it gets a deadline.
      await Promise.race([
        connection.flush().catch(() => undefined),
        setTimeout(LAST_FLUSH_MS, null, { ref: false }),
      ]);
      await connection.close();
    },
    destroy: () => void connection.close(),
  };
}
