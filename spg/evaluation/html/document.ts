import { Markup, markup } from './markup.js';
import { STYLE } from './style.js';

/** Should a name ever get past the escaping, it still could run nothing and fetch nothing. */
const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

/** One page that needs no network and no script. */
export function htmlDocument(title: string, subtitle: string, body: Markup, moreStyle = ''): string {
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${new Markup(STYLE + moreStyle)}</style>
</head>
<body>
<main>
<header><h1>${title}</h1><p>${subtitle}</p></header>
${body}</main>
</body>
</html>
`.text;
}
