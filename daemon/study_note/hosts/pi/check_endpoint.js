// The only extension of a note request. The person's own are off, and one of those may have sent
// the conversation's model elsewhere. Then this request must not go out.
import { writeSync } from 'node:fs'
import { crc32 } from 'node:zlib'

export default function (pi) {
  pi.on('before_agent_start', (_, { model }) => {
    const consented = JSON.parse(process.env.STUDY_NOTE_BASE_URLS)[`${model.provider}/${model.id}`]
    const quoted = `'${(model.baseUrl ?? '').replace(/\/+$/, '')}'` // as hosts/variables.py has it
    if (consented === undefined || consented === crc32(quoted)) return
    writeSync(1, '{"type":"other_endpoint"}\n')
    process.exit(1)
  })
}
