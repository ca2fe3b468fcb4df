// Gemini CLI words a refused connection and a broken one alike, but only the first cannot have
// been billed. This is loaded into it for a note request, and prints the difference.
require('node:diagnostics_channel').subscribe('undici:client:connectError', ({ error }) => {
  require('node:fs').writeSync(1, `\n${JSON.stringify({ type: 'connect_error', code: String(error?.code) })}\n`)
})
