// Checks the URL, credentials and certificates for a broker that we did not start.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import {
  type BusAddress,
  type BusFiles,
  isBusUrl,
  readBusAddress,
} from '../../communication/bus/bus-address.js';
import { InputError } from '../../platform/errors.js';

function isPercentDecodable(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * Refuses a password with unescaped characters that break its URL. Part of it would be taken for a host, and
 * shown in an error.
 */
export function checkPasswordIn(urls: string): void {
  if (!urls.includes('@')) return;
  const isValid = (url: string): boolean => {
    const [, credentials = ''] = /^(?:\w+:\/\/)?(.*)@/s.exec(url.trim()) ?? [];
    return !/[/?#]/.test(credentials) && isPercentDecodable(credentials);
  };
  const parts = urls.split(',');
  if (parts.every(isValid) && (parts.length === 1 || isBusUrl(urls))) return;
  throw new InputError(
    '--bus: cannot be read. Write "/", "?", "#", "," and "%" in a password as %2F, %3F, %23, %2C and %25, or put it in the file of --creds.',
  );
}

function parseOrThrow<Value>(parse: () => Value, message: string): Value {
  try {
    return parse();
  } catch (cause) {
    throw new InputError(message, { cause });
  }
}

/** These are checked here because the NATS client reports each of them only as "TLS". */
function checkTls({ ca, cert, key }: NonNullable<BusAddress['tls']>): void {
  if (ca && !/-----BEGIN [A-Z0-9 ]*CERTIFICATE-----/.test(ca))
    throw new InputError('--tls-ca: its file holds no certificate.');
  if (!cert || !key) return;
  const certificate = parseOrThrow(
    () => new X509Certificate(cert),
    '--tls-cert: its file holds no certificate.',
  );
  if (/ENCRYPTED PRIVATE KEY|Proc-Type: 4,ENCRYPTED/.test(key))
    throw new InputError('--tls-key: its key has a passphrase. Remove that with "openssl pkey".');
  const privateKey = parseOrThrow(() => createPrivateKey(key), '--tls-key: its file holds no private key.');
  if (!certificate.checkPrivateKey(privateKey))
    throw new InputError('--tls-key: is not the key of the certificate in --tls-cert.');
}

export async function readExternalAddress(urls: string, files: BusFiles): Promise<BusAddress> {
  const address = await readBusAddress(urls, files);
  if (address.tls) checkTls(address.tls);
  return address;
}

export function describeDeniedSubject(subject: string): string {
  const needed = subject.startsWith('$JS.')
    ? 'publish on $JS.API.STREAM.>'
    : 'publish and subscribe on aif.>';
  return `the broker refuses the subject ${subject}. Let the user of --creds ${needed}`;
}
