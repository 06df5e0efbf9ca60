import { Markup, markup } from './markup.js';
import { STYLE } from './style.js';

/** If a user's name ever got past the escaping, this policy would still keep it from running or fetching anything. */
const CONTENT_SECURITY_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

/** The box at the top of a report. `cautions` follow the `points`, in a fainter colour. */
export function headlineSection(
  cssClass: string,
  headline: string,
  points: string[],
  cautions: string[] = [],
): Markup {
  const items = [
    points.map((point) => markup`<li>${point}</li>`),
    cautions.map((caution) => markup`<li class="note">${caution}</li>`),
  ];
  return markup`<section class="verdict ${cssClass}"><h2>${headline}</h2><ul>${items}</ul></section>\n`;
}

/** The CSS class of a column. As in `formatTable`, a heading that starts with ">" marks a column of numbers. */
export function columnClass(heading: string): 'number' | 'text' {
  return heading.startsWith('>') ? 'number' : 'text';
}

/** A table that scrolls sideways on a narrow screen. Each of `rows` is a `<tr>`. */
export function htmlTable(headings: string[], rows: Markup[]): Markup {
  const head = headings.map(
    (heading) => markup`<th scope="col" class="${columnClass(heading)}">${heading.replace(/^>/, '')}</th>`,
  );
  return markup`<div class="scrolls" tabindex="0"><table><thead><tr>${head}</tr></thead><tbody>\n${rows}</tbody></table></div>`;
}

/** Wraps a report's body into one page that needs no network and no script. */
export function htmlDocument(title: string, subtitle: string, body: Markup, extraStyle = ''): string {
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${new Markup(STYLE + extraStyle)}</style>
</head>
<body>
<main>
<header><h1>${title}</h1><p>${subtitle}</p></header>
${body}</main>
</body>
</html>
`.text;
}
