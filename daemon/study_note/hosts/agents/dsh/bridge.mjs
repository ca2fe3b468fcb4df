// Gives dsh the /note command, and lends study-note dsh's own model service.
// `study-note setup dsh` installs this file; docs/protocol.md describes what it speaks.

import { createHash, randomUUID } from 'node:crypto'
import diagnostics from 'node:diagnostics_channel'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import readline from 'node:readline'

export const name = 'note-bridge'
export const inject = ['commands', 'sessions', 'llm']

const VERSION = 1
const PATIENCE_MS = 8000
const OFF_PATIENCE_MS = 1200
const RECONNECT_MS = 1500
const MAX_PIECE = 32768
const RENAME_TRIES = 100
const RENAME_PAUSE_MS = 20

const isWindows = process.platform === 'win32'
const systemLocale = isWindows ? Intl.DateTimeFormat().resolvedOptions().locale : ''
const locale = process.env.LC_ALL || process.env.LC_MESSAGES || process.env.LANG || systemLocale
const say = (en, zh) => (locale.startsWith('zh') ? zh : en)
const sha256 = (text) => createHash('sha256').update(text).digest('hex')

// dsh words a refused connection and a broken one alike, but only the first cannot have been billed.
let connectFailures = 0
let connectError = ''
diagnostics.subscribe('undici:client:connectError', ({ error }) => {
  connectFailures++
  connectError = error?.code ?? ''
})

// Another dsh may relay for this one only if it would send the text to the same place.
function endpointOf(ctx) {
  const route = [process.env.DSH_HOME, ctx.baseUrl, process.env.DEEPSEEK_BASE_URL]
  return sha256(JSON.stringify(route.map((part) => String(part ?? '')))).slice(0, 16)
}

export function apply(ctx, config) {
  ctx.effect(() => keepRelaying(ctx, config.socket, endpointOf(ctx)))
  ctx.effect(() =>
    ctx.commands.register({
      name: 'note',
      description: say('Keep study notes of this conversation', '把本对话记成学习笔记'),
      input: { hint: config.usage },
      handler: ({ agent, rawInput }) => note(ctx, config, agent.session, rawInput),
    }),
  )
}

// The panel calls this too, and may know no more of a conversation than its id.
export async function note(ctx, config, session, rawInput, via = 'dsh') {
  const [, word, argument] = rawInput.trim().match(/^(\S*)\s*(.*)$/s)
  const command = word.toLowerCase() || 'status'
  const sentAt = Date.now() / 1000
  const off = command === 'off'
  if (off) switchOff(config.consent, session.id)
  else if (session.header) await ctx.get('sessions').flush(session) // as a first input, the log may not exist yet

  const request = {
    version: VERSION,
    command,
    argument,
    host: 'dsh',
    session: session.id,
    log: (session.header && ctx.get('sessionPersistence')?.locate(session.header)?.path) ?? '',
    subagent: session.header?.origin === 'subagent',
    folder: session.header?.cwd ?? '',
    via,
    endpoint: endpointOf(ctx),
    locale,
    sent_at: sentAt,
  }
  try {
    const reply = await ask(config.socket, request, off ? OFF_PATIENCE_MS : PATIENCE_MS)
    return { kind: reply.ok ? 'success' : 'error', text: reply.text }
  } catch (error) {
    return unanswered(off, ['ENOENT', 'ECONNREFUSED'].includes(error.code))
  }
}

function unanswered(off, daemonIsDown) {
  if (off && daemonIsDown) return { kind: 'success', text: say('Recording is off.', '记录已关闭。') }
  if (off) {
    const text = say(
      'Recording is off. The daemon did not answer, so a send or write already begun may finish; no other will start.',
      '记录已关闭。守护进程没有响应，已经开始的发送或写入可能会完成，但不会再开始新的。',
    )
    return { kind: 'success', text }
  }
  const text = daemonIsDown
    ? say('The study-note daemon is not running. Start it with: study-note run', 'study-note 守护进程没有运行。请启动：study-note run')
    : say('The study-note daemon did not answer. Check it with: study-note doctor', 'study-note 守护进程没有响应。请检查：study-note doctor')
  return { kind: 'error', text }
}

// Consent is a file, so `off` holds even when the daemon is down or hung.
function switchOff(folder, sessionId) {
  const stem = path.join(folder, sha256(`dsh:${sessionId}`).slice(0, 32))
  for (const kind of ['once', 'on']) {
    try {
      rename(`${stem}.${kind}`, `${stem}.off`)
      sync(folder)
    } catch (error) {
      if (error.code !== 'ENOENT') throw new Error(`study-note could not switch off: ${error.code}`)
    }
  }
  if (fs.existsSync(`${stem}.off`)) return
  try {
    // There was no consent to withdraw, but a later import must leave out what follows.
    const mark = { conversation: `dsh:${sessionId}`, kind: 'off', since: 0, via: '' }
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
    fs.writeFileSync(`${stem}.tmp`, JSON.stringify(mark), { mode: 0o600, flush: true })
    rename(`${stem}.tmp`, `${stem}.off`)
    sync(folder)
  } catch {} // on a full disk, it is off all the same
}

// On Windows a virus scanner may have the file open. The wait blocks, so that no turn gets ahead of `off`.
function rename(from, to) {
  for (let tries = 1; ; tries++) {
    try {
      return fs.renameSync(from, to)
    } catch (error) {
      if (!isWindows || !['EBUSY', 'EPERM'].includes(error.code) || tries === RENAME_TRIES) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RENAME_PAUSE_MS)
    }
  }
}

function sync(folder) {
  if (isWindows) return // Node cannot flush a folder there
  const descriptor = fs.openSync(folder, 'r')
  fs.fsyncSync(descriptor)
  fs.closeSync(descriptor)
}

export function ask(socketPath, request, patience) {
  return new Promise((resolve, reject) => {
    const socket = connect(socketPath, resolve)
    socket.setTimeout(patience, () => socket.destroy())
    socket.on('error', reject).on('close', () => reject(new Error('no reply')))
    send(socket, request)
  })
}

function keepRelaying(ctx, socketPath, endpoint) {
  let socket, timer
  const open = () => {
    const running = new Map()
    const current = connect(socketPath, (message) => {
      if (message.type === 'cancel') running.get(message.id)?.abort()
      if (message.type !== 'request') return
      const controller = new AbortController()
      running.set(message.id, controller)
      const emit = (event) => send(current, { id: message.id, ...event })
      relay(ctx, message, controller.signal, emit).finally(() => running.delete(message.id))
    })
    socket = current.unref()
    current.on('error', () => {}) // `close` follows
    current.on('close', () => {
      for (const controller of running.values()) controller.abort()
      if (socket) timer = setTimeout(open, RECONNECT_MS).unref()
    })
    send(current, { version: VERSION, command: 'relay', endpoint })
  }
  open()
  return () => {
    clearTimeout(timer)
    socket.destroy()
    socket = undefined
  }
}

async function relay(ctx, request, signal, emit) {
  try {
    let finish = await stream(ctx, request, signal, emit, { reasoningEffort: 'off' })
    if (finish.code === 'UNSUPPORTED_REASONING_EFFORT') finish = await stream(ctx, request, signal, emit, {})
    emit({ type: 'finish', ...finish })
  } catch (error) {
    emit({ type: 'finish', reason: 'error', code: error.code ?? error.name, message: error.message })
  }
}

// With no session id, dsh neither logs the request nor uploads the conversation along with it.
async function stream(ctx, request, signal, emit, effort) {
  const message = {
    id: randomUUID(),
    role: 'user',
    content: [{ type: 'text', text: request.user }],
    source: { kind: 'plugin', plugin: name },
  }
  const { provider, model, system, max_tokens: maxTokens } = request
  const finish = {}
  const failuresBefore = connectFailures
  let heard = false
  for await (const chunk of ctx.llm.stream({ provider, model, system, messages: [message], maxTokens, signal, ...effort })) {
    if (chunk.type === 'text-delta' || chunk.type === 'reasoning-delta') {
      const type = chunk.type === 'text-delta' ? 'text' : 'reasoning'
      for (let at = 0; at < chunk.text.length; at += MAX_PIECE) emit({ type, text: chunk.text.slice(at, at + MAX_PIECE) })
    } else if (chunk.type === 'usage') {
      const { inputTokens = 0, cacheReadTokens = 0, outputTokens = 0 } = chunk.usage
      Object.assign(finish, { input_tokens: inputTokens + cacheReadTokens, output_tokens: outputTokens })
    } else if (chunk.type === 'finish') {
      const { code, message, status, providerRetryAfterMs } = chunk.reason.failure ?? {}
      const unreachable = connectFailures > failuresBefore && !heard && !status
      return { ...finish, reason: chunk.reason.kind, code, message, status, retry_after_ms: providerRetryAfterMs, unreachable, connect_error: connectError }
    }
    heard = true
  }
  return finish
}

function connect(socketPath, onMessage) {
  const socket = new net.Socket()
  readline
    .createInterface({ input: socket })
    .on('error', () => {}) // the socket's own listener hears it too
    .on('line', (line) => {
      try {
        onMessage(JSON.parse(line))
      } catch {
        socket.destroy() // half a line from a daemon that died
      }
    })
  try {
    return socket.connect(addressOf(socketPath, socket))
  } catch (error) {
    return socket.destroy(error)
  }
}

function addressOf(socketPath, socket) {
  if (isWindows) {
    // The file holds the name of the daemon's pipe. Node would take an empty one for a TCP port.
    const pipe = fs.readFileSync(socketPath, 'utf8')
    if (!pipe.startsWith('\\\\.\\pipe\\')) throw Object.assign(new Error('no pipe'), { code: 'ECONNREFUSED' })
    return pipe
  }
  if (Buffer.byteLength(socketPath) <= 100) return socketPath
  // A socket's address is short. On Linux, a descriptor of its folder stands in for the rest.
  const folder = fs.openSync(path.dirname(socketPath), 'r')
  socket.on('close', () => fs.closeSync(folder))
  return `/proc/self/fd/${folder}/${path.basename(socketPath)}`
}

function send(socket, message) {
  if (!socket.destroyed) socket.write(`${JSON.stringify(message)}\n`)
}
