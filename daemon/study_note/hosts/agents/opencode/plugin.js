// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
export default { id: 'study-note', server, setup }

async function server({ client, directory }) {
  const route = { base_urls: {}, providers: {} }
  let latest // the conversation that was last used in this window
  let greeting = Promise.resolve()

  async function tell(session, event) {
    const place = { cwd: directory, data_home: process.env.XDG_DATA_HOME, ...route }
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
      route.providers = JSON.parse(JSON.stringify(config.provider ?? {}))
      for (const [id, provider] of Object.entries(route.providers)) route.base_urls[id] = provider.options?.baseURL ?? ''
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

// It runs in the server, once for each folder. A window shows its replies, through tui.js.
async function setup(ctx) {
  const { directory } = ctx.location
  const greetings = new Map()
  const unshown = new Map() // by a reply's id, the function to call when a window has shown it
  let latest // the conversation that was last used in this folder

  const methods = { shown: { input: {}, output: {} } }
  const windows = await ctx.rpc.register(
    { id: 'study-note', methods, events: { reply: { schema: { type: 'object' } } } },
    { shown: async (id) => unshown.get(id)?.(true) ?? null },
  )

  // Resolves to whether a window showed it.
  async function show(sessionID, message) {
    const id = crypto.randomUUID()
    const isShown = new Promise((resolve) => {
      unshown.set(id, resolve)
      setTimeout(resolve, 1500, false)
    })
    await windows.events.emit('reply', { id, sessionID, message })
    return isShown.finally(() => unshown.delete(id))
  }

  async function tell(sessionID, event) {
    const { parentID } = await ctx.session.get({ sessionID })
    const place = { cwd: directory, data_home: process.env.XDG_DATA_HOME, session_id: sessionID, agent_id: parentID }
    return callHook({ ...event, ...place, version: 2, providers: await providersIn(ctx) })
  }

  async function command(sessionID, words) {
    latest = sessionID
    await greetings.get(sessionID)
    return tell(sessionID, { command_args: words })
  }

  async function greet(sessionID) {
    const { parentID, time } = await ctx.session.get({ sessionID })
    const before = latest !== sessionID && latest
    if (parentID) return
    latest = sessionID
    if (time.idle) return // it has been answered before, so it does not start now
    if (before) await tell(before, { hook_event_name: 'SessionEnd', reason: 'clear' })
    const message = await tell(sessionID, { hook_event_name: 'SessionStart', source: before ? 'clear' : 'startup' })
    if (message) show(sessionID, message).catch(() => {})
  }

  await ctx.command.transform((commands) =>
    commands.add({
      name: 'note',
      description: DESCRIPTION,
      async execute({ sessionID, prompt }) {
        const reply = await command(sessionID, prompt.text)
        // Other clients than the terminal show only a command's error.
        if (!(await show(sessionID, reply))) throw new Error(reply)
      },
    }),
  )

  // A folder's plugins may load after its first conversation was created, so that event is no use.
  await ctx.session.hook('prompt', async ({ sessionID }) => {
    if (!greetings.has(sessionID)) greetings.set(sessionID, greet(sessionID).catch(() => {}))
  })

  await ctx.mcp.transform((servers) => {
    for (const [name, { command, args, env, timeout }] of Object.entries(studyNote.servers)) {
      // In code mode, the log would not name the tutor's tools, and a quiz would pass for a lesson.
      const launch = { type: 'local', command: [command, ...args], environment: env, codemode: false }
      if (!servers.get(name)) servers.set(name, timeout ? { ...launch, timeout: { execution: timeout } } : launch)
    }
  })
}
