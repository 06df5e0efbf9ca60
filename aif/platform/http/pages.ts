// Serves the package's web pages. They are plain ES modules, so they need no bundler.
import { readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { extname } from 'node:path';
import { packagePath } from '../paths.js';

const CONTENT_TYPES: Record<string, string> = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
};

/** A page loads nothing from outside, runs no inline script, and cannot be framed. */
const SECURITY_HEADERS = {
  'Content-Security-Policy':
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; object-src 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-store',
};

/** No segment of a path that matches can be "..". */
const SAFE_PATH = /^(\/[\w-]+(\.[\w-]+)*)+$/;

/**
 * Writes the status and the headers. The extension of `name` gives the content type, which is plain text by
 * default.
 */
export function beginResponse(response: ServerResponse, status: number, name: string): ServerResponse {
  const type = CONTENT_TYPES[extname(name)] ?? 'text/plain';
  return response.writeHead(status, { ...SECURITY_HEADERS, 'Content-Type': `${type}; charset=utf-8` });
}

export function respond(
  response: ServerResponse,
  status: number,
  name: string,
  body: string | Uint8Array,
): void {
  beginResponse(response, status, name).end(body);
}

/** Answers with the file of this package at `path`, such as `/web/player/main.js`, if it is inside one of `folders`. */
export async function servePackageFile(
  response: ServerResponse,
  path: string,
  folders: string[],
): Promise<void> {
  const isAllowed =
    SAFE_PATH.test(path) &&
    extname(path) in CONTENT_TYPES &&
    folders.some((folder) => path.startsWith(`/${folder}/`));
  // Scripts and JSON come from the build. HTML, CSS and pictures come from the source folders.
  const root = /\.js(on)?$/.test(path) ? 'dist' : '';
  const body = isAllowed && (await readFile(packagePath(root, path)).catch(() => undefined));
  if (body) respond(response, 200, path, body);
  else respond(response, 404, '', 'There is no such page.\n');
}
