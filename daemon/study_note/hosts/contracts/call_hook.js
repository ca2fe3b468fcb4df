import { execFile } from 'node:child_process'

const systemLocale = process.platform === 'win32' ? Intl.DateTimeFormat().resolvedOptions().locale : ''
const isChinese = (process.env.LC_ALL || process.env.LC_MESSAGES || process.env.LANG || systemLocale).startsWith('zh')
const DESCRIPTION = isChinese ? '把本对话记成学习笔记' : 'Keep study notes of this conversation'
const NO_REPLY = isChinese
  ? 'study-note 没有响应，这条命令可能没有生效。请在终端运行：study-note doctor'
  : 'study-note did not answer, so this command may have had no effect. In a terminal, run: study-note doctor'

// Gives `study-note hook` an event. Resolves to what the person should be shown, if anything.
function callHook(event) {
  const [program, ...words] = studyNote.command
  const options = { env: { ...process.env, ...studyNote.variables }, timeout: 30000, windowsHide: true }
  return new Promise((resolve) => {
    const child = execFile(program, words, options, (_, output) => {
      try {
        const { reason, systemMessage } = JSON.parse(output)
        resolve(reason ?? systemMessage)
      } catch {
        resolve('command_args' in event ? NO_REPLY : undefined)
      }
    })
    child.stdin.on('error', () => {}).end(JSON.stringify(event))
  })
}
