// The only plugin of a note request in OpenCode 2. It asks the model outside any conversation.
import { readFile } from 'node:fs/promises'

export default {
  id: 'study-note.request',
  async setup(ctx) {
    await ctx.mcp.transform((servers) => servers.list().forEach(([name]) => servers.remove(name)))
    const method = { input: {}, output: {} }
    await ctx.rpc.register(
      { id: 'study-note-request', methods: { describe: method, write: method }, events: {} },
      {
        async describe(id) {
          const provider = (await providersIn(ctx))[id]
          const login = await ctx.integration.connection.active(provider?.integrationID ?? id)
          return JSON.parse(JSON.stringify({ provider, login: login?.method }))
        },
        // The text comes in a file, because anyone can read a command line.
        async write(path) {
          try {
            return await ctx.experimental.generate.text(JSON.parse(await readFile(path, 'utf8')))
          } catch (error) {
            return { failure: error._tag ?? '', message: error.message ?? '', status: error.status ?? null }
          }
        },
      },
    )
  },
}
