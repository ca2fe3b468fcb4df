export default function (pi) {
  async function tell(ctx, event) {
    const text = await callHook({
      ...event,
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      base_urls: ctx.model ? { [`${ctx.model.provider}/${ctx.model.id}`]: ctx.model.baseUrl ?? '' } : {},
    })
    if (text && ctx.hasUI) ctx.ui.notify(text, 'info')
    else if (text) console.error(text)
  }

  pi.registerCommand('note', {
    description: DESCRIPTION,
    handler: (words, ctx) => tell(ctx, { command_args: words }),
  })
  pi.on('session_start', async ({ reason }, ctx) => {
    const isSaved = ctx.sessionManager.getSessionFile()
    const source = reason === 'new' ? 'clear' : reason
    if (isSaved && reason !== 'reload') await tell(ctx, { hook_event_name: 'SessionStart', source })
  })
  pi.on('session_shutdown', async ({ reason }, ctx) => {
    if (reason === 'new') await tell(ctx, { hook_event_name: 'SessionEnd', reason: 'clear' })
  })
}
