// Loads our bridge as dsh does. Each line of input is a /note command, and gets one line of reply.
// Its model service passes a request on to the loopback model.
import readline from 'node:readline'
import { pathToFileURL } from 'node:url'

const { row, session, log, model } = JSON.parse(process.argv[2])
let command

async function* stream({ system, messages }) {
  const asked = [
    { role: 'system', content: system },
    { role: 'user', content: messages[0].content[0].text },
  ]
  const body = JSON.stringify({ messages: asked, stream: true })
  const events = await (await fetch(`${model}/v1/chat/completions`, { method: 'POST', body })).text()
  for (const [, event] of events.matchAll(/^data: (\{.*)$/gm)) {
    yield { type: 'text-delta', text: JSON.parse(event).choices[0]?.delta.content ?? '' }
  }
  yield { type: 'finish', reason: { kind: 'stop' } }
}

const services = { sessions: { flush() {} }, sessionPersistence: { locate: () => ({ path: log }) } }
const ctx = {
  effect: (start) => start(),
  get: (name) => services[name],
  commands: { register: (given) => (command = given) },
  llm: { stream },
}
const bridge = await import(pathToFileURL(row.name))
bridge.apply(ctx, row.config)

const agent = { session: { id: session, header: { cwd: process.cwd() } } }
for await (const rawInput of readline.createInterface({ input: process.stdin })) {
  const reply = await command.handler({ agent, rawInput }).catch(({ message }) => ({ kind: 'thrown', text: message }))
  console.log(JSON.stringify(reply))
}
