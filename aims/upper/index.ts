import { defineAim } from '../../aif/sdk/index.js';

export default defineAim<{ inputs: { Text: string }; outputs: { Upper: string } }>((aim) => {
  aim.on('Text', (text) => aim.send('Upper', text.toUpperCase()));
});
