// The only extension of a note request. It stops a request that would go elsewhere than the answer
// did: pi takes a model's name for a pattern, and the person's own extensions are off.
import { writeSync } from 'node:fs'
import { crc32 } from 'node:zlib'

const expected = JSON.parse(process.env.STUDY_NOTE_ROUTE)

async function objection({ model, modelRegistry }) {
  const isNamed = expected.provider ? model.provider === expected.provider : true
  if (!isNamed || model.id.toLowerCase() !== expected.model.toLowerCase()) return 'other_model'

  const consented = expected.urls[`${model.provider}/${model.id}`]
  const quoted = `'${(model.baseUrl ?? '').replace(/\/+$/, '')}'` // as hosts/variables.py has it
  if (consented !== undefined && consented !== crc32(quoted)) return 'other_endpoint'

  if (model.provider !== 'anthropic' || expected.mayUseSubscription) return
  if (modelRegistry.isUsingOAuth(model)) return 'subscription'
  if ((await modelRegistry.getApiKeyForProvider(model.provider))?.startsWith('sk-ant-oat')) return 'subscription'
}

export default function (pi) {
  pi.on('before_agent_start', async (_, ctx) => {
    // pi goes on after an extension's error, so one that cannot tell must stop it too.
    const type = await objection(ctx).catch(() => 'other_endpoint')
    if (!type) return
    writeSync(1, `${JSON.stringify({ type })}\n`)
    process.exit(1)
  })
}
