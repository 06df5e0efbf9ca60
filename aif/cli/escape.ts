// Text that comes from an AIM or a file may hold control characters, which a terminal would obey.
// What an inline AIM prints by itself does not pass through here, and so is not escaped.

/** Escapes every control character, including line ends, for text that must stay on one line, such as a name. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) => {
    const escaped = JSON.stringify(character).slice(1, -1);
    // JSON has no escape for DEL and the C1 controls.
    return escaped === character ? '?' : escaped;
  });
}

/** Every control character but tab and newline, and the characters that change the direction of text. */
const CONTROLS = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Escapes the control characters in text of any number of lines. It uses JSON's escapes, so JSON stays valid. */
export function escapeControls(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
