// `study-note setup` wrote this file, and `study-note uninstall` removes it.
// It runs in OpenCode 2's terminal, and shows the replies of ../study-note.js as toasts.
export default {
  id: 'study-note.replies',
  setup({ client, ui }) {
    const methods = { shown: { input: {}, output: {} } }
    const server = client.rpc({ id: 'study-note', methods, events: { reply: { schema: { type: 'object' } } } })
    return server.events.on('reply', ({ data: { id, sessionID, message }, location }) => {
      if (ui.router.current().sessionID !== sessionID) return
      ui.toast.show({ message, variant: 'info', duration: 12000 })
      server.shown(id, { location }).catch(() => {})
    })
  },
}
