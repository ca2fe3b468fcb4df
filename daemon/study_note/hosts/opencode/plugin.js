export const StudyNote = async ({ client, directory }) => {
  const baseUrls = {}
  let latest // the conversation that was last used in this window
  let greeting = Promise.resolve()

  async function tell(session, event) {
    const place = { cwd: directory, data_home: process.env.XDG_DATA_HOME, base_urls: baseUrls }
    const message = await callHook({ ...event, ...place, session_id: session })
    if (message) await client.tui.showToast({ body: { message, variant: 'info', duration: 12000 } }).catch(() => {})
    return message
  }

  async function greet(session, before) {
    if (before) await tell(before, { hook_event_name: 'SessionEnd', reason: 'clear' })
    await tell(session, { hook_event_name: 'SessionStart', source: before ? 'clear' : 'startup' })
  }

  return {
    async config(config) {
      config.command = { ...config.command, note: { template: '$ARGUMENTS', description: DESCRIPTION } }
      for (const [id, provider] of Object.entries(config.provider ?? {})) baseUrls[id] = provider.options?.baseURL ?? ''
      for (const [name, { command, args, env }] of Object.entries(studyNote.servers)) {
        config.mcp = { [name]: { type: 'local', command: [command, ...args], environment: env }, ...config.mcp }
      }
    },

    async event({ event }) {
      if (event.type !== 'session.created' || event.properties.info.parentID) return
      greeting = greet(event.properties.info.id, latest)
      latest = event.properties.info.id
    },

    async 'command.execute.before'({ command, sessionID, arguments: words }) {
      if (command !== 'note') return
      latest = sessionID
      await greeting
      // Only an error keeps a command from the model. The terminal shows the toast, and not this.
      throw new Error(await tell(sessionID, { command_args: words }))
    },
  }
}
