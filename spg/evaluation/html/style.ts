/**
 * The style sheet of both reports. The series' colours are from Okabe and Ito's palette, and one is from Tol's. People
 * with any common colour blindness can tell them apart.
 */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f4f5f7; --card: #fff; --ink: #1b1f24; --muted: #565f6b; --rule: #dfe2e7;
  --twin: #0072b2; --linear: #d55e00; --damped: #009e73; --quadratic: #cc79a7;
  --velocity: #e69f00; --dampedVelocity: #882255; --hold: #6e7681; --past: #6e7681; --truth: #1b1f24;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #0f1216; --card: #191d23; --ink: #e8eaed; --muted: #a3acb8; --rule: #323943;
    --twin: #56b4e9; --linear: #e69f00; --hold: #9aa3ae; --past: #9aa3ae; --truth: #fff;
    --velocity: #f0e442; --dampedVelocity: #d55e00;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 16px/1.5 system-ui, sans-serif; }
main { max-width: 1240px; margin: 0 auto; padding: clamp(8px, 2.5vw, 32px); }
header { padding: 12px 4px 4px; }
h1, h2, h3, p, li, figcaption { overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.7rem; line-height: 1.2; }
h2 { margin: 0; font-size: 1.2rem; }
h3 { margin: 0; font-size: 1rem; }
p { margin: 4px 0 12px; color: var(--muted); }
section {
  margin: 0 0 16px; padding: clamp(12px, 2.5vw, 24px); background: var(--card);
  border: 1px solid var(--rule); border-radius: 10px; break-inside: avoid;
}
.verdict { border-left: 6px solid var(--hold); }
.verdict.helps { border-left-color: var(--twin); }
.verdict.worse, .verdict.mixed { border-left-color: var(--linear); }
.verdict h2 { font-size: 1.45rem; line-height: 1.25; }
.verdict ul { margin: 8px 0 0; padding-left: 20px; }
.verdict .note { color: var(--muted); }
.beside, .paths { gap: 16px 28px; align-items: start; }
/* A table that does not fit beside its chart goes below it. */
.beside { display: flex; flex-wrap: wrap; }
.beside > * { flex: 0 1 400px; min-width: 0; }
.beside > :last-child { flex: 1 1 400px; }
.beside > .scrolls { flex-basis: min-content; }
.paths { display: grid; margin-top: 16px; grid-template-columns: repeat(auto-fill, minmax(min(100%, 290px), 1fr)); }
.aims { columns: 440px; column-gap: 32px; }
.aims > * { margin-bottom: 20px; break-inside: avoid; }
.aims p, figure > .key { font-size: 0.8rem; }
figure { margin: 0; max-width: 480px; }
figcaption { margin-bottom: 6px; font-size: 0.85rem; color: var(--muted); }
figcaption b { display: block; color: var(--ink); }
.plot { display: block; width: 100%; height: auto; overflow: visible; font: 11px system-ui, sans-serif; }
.key { display: flex; flex-wrap: wrap; gap: 2px 14px; margin: 6px 0 0; padding: 0; list-style: none; font-size: 0.85rem; }
.key svg { width: 36px; height: 14px; margin-right: 4px; vertical-align: -2px; }
.scrolls {
  overflow-x: auto;
  background:
    linear-gradient(to left, var(--card) 50%, transparent) right / 48px 100% no-repeat local,
    linear-gradient(to left, #8886, transparent) right / 16px 100% no-repeat scroll;
}
table { width: 100%; border-collapse: collapse; font-size: 0.8rem; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 6px; border-bottom: 1px solid var(--rule); text-align: left; white-space: nowrap; }
thead th { color: var(--muted); font-weight: 600; white-space: normal; vertical-align: bottom; }
tr > :first-child { position: sticky; left: 0; background: var(--card); }
small { color: var(--muted); font-size: 0.85em; }
.number { text-align: right; }
.narrow { max-width: 620px; }
`;
