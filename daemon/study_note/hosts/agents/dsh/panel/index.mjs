// dsh's side of the panel: one route for the page, /skills and /mcp, and reconnecting a server.
// Nothing here is required for dsh to load, and nothing is written into a conversation.

import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

export const name = 'note-panel'

const FOLDER = path.dirname(fileURLToPath(import.meta.url))
const PATIENCE_MS = 8000
const systemLocale = process.platform === 'win32' ? Intl.DateTimeFormat().resolvedOptions().locale : ''
const isChinese = (process.env.LC_ALL || process.env.LC_MESSAGES || process.env.LANG || systemLocale).startsWith('zh')

export function apply(ctx, config) {
  ctx.inject(['connection'], ({ connection }) => {
    connection.fetch?.register({
      path: '/api/study-note',
      methods: ['POST'],
      requestBody: 'buffered',
      fetch: async (request) => {
        const reply = await answer(ctx, config, request).catch(() => ({ ok: false, down: true }))
        return Response.json(reply, { headers: { 'cache-control': 'no-store' } })
      },
    })
  })
  ctx.inject(['commands'], (ctx) => void addCommands(ctx, config).catch(() => {}))
  ctx.effect(() => watchForReloads(ctx))
}

async function answer(ctx, config, request) {
  const { ask, note } = await import('../bridge.mjs')
  const { action, session, locale, ...fields } = await request.json()
  const live = session ? ctx.get('sessions')?.get(session) : undefined
  const send = (command, more) => ask(config.socket, { version: 1, command, locale, via: 'dsh-panel', ...more }, PATIENCE_MS)
  switch (action) {
    case 'on':
    case 'off': {
      const { kind, text } = await note(ctx, config, live ?? { id: String(session) }, action, 'dsh-panel')
      return { ok: kind === 'success', text }
    }
    case 'status':
      return send('status', session ? { host: 'dsh', session } : {})
    case 'panel':
      return send('_panel', { argument: `dsh:${session}`, note_version: fields.note_version })
    case 'rate':
      return send('rate', { card: fields.card, grade: fields.grade })
    case 'manage': {
      const call = { tool: fields.tool, arguments: { ...fields.arguments, host: 'dsh' } }
      const { output } = await run(config, ['_manage'], { input: JSON.stringify(call), locale })
      return JSON.parse(output)
    }
    default:
      return { ok: false, text: 'unknown action' }
  }
}

// Skills and servers are managed in a process of dsh's own, with its folder and its variables.
function run(config, words, { input = '', locale, cwd }) {
  const [program, ...first] = config.program
  const env = { ...process.env, ...config.variables, ...(locale && { STUDY_NOTE_LANGUAGE: locale }) }
  return new Promise((resolve) => {
    const options = { env, cwd, timeout: 120000, maxBuffer: 16 << 20, windowsHide: true }
    const child = execFile(program, [...first, ...words], options, (error, output, complaint) =>
      resolve({ error, output, complaint }),
    )
    child.stdin.on('error', () => {}).end(input)
  })
}

// These wait for every other plugin, which may want the names.
async function addCommands(ctx, config) {
  await new Promise((resolve) => setImmediate(resolve))
  await ctx.get('loader')?.await()
  const commands = [
    ['skills', 'skills', isChinese ? '管理技能' : 'Manage skills', 'list | show NAME | roots | add | edit | remove NAME --yes'],
    ['mcp', 'servers', isChinese ? '管理 MCP 服务器' : 'Manage MCP servers', 'list [--check] | show NAME | add | edit | reload NAME | remove NAME --yes'],
  ]
  for (const [name, command, description, hint] of commands) {
    const handler = async ({ agent, rawInput }) => {
      const [verb = 'list', ...rest] = wordsOf(rawInput)
      const ended = await run(config, [command, verb, '--host', 'dsh', ...rest], { cwd: agent.session.header.cwd })
      const text = `${ended.output}${ended.complaint}`.trim() || String(ended.error?.code)
      return { kind: ended.error ? 'error' : 'success', text }
    }
    try {
      // What was typed may hold a key, and dsh uploads its log.
      ctx.commands.register({ name, description, input: { hint }, recordInput: false, handler })
    } catch {} // the name is taken
  }
}

function wordsOf(line) {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'))
}

// `study-note servers reload NAME` leaves the file `reload.NAME` here, and waits for it to go.
function watchForReloads(ctx) {
  const reload = async (file) => {
    if (!file?.startsWith('reload.') || !fs.existsSync(path.join(FOLDER, file))) return
    for (const { options, fiber } of ctx.get('loader').entries()) {
      if (!fiber || options.config?.serverName !== file.slice('reload.'.length)) continue
      fiber.restart().catch(() => {})
      fs.rmSync(path.join(FOLDER, file), { force: true })
    }
  }
  try {
    const watcher = fs.watch(FOLDER, { persistent: false }, (_, file) => reload(file).catch(() => {}))
    watcher.on('error', () => {})
    return () => watcher.close()
  } catch {
    return () => {} // the system has run out of watches
  }
}
