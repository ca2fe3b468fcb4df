// The plugin asks for no service up front, so dsh's page loads even if a slot or service is gone.

function apply(ctx) {
  ctx.inject(['slots', 'locale'], (ctx) => {
    const fill = (name, options, View) => ctx.slots.inject(name, () => ctx.slots.register({ name, ...options }, inSlot(View)))
    try {
      locales = ctx.locale
      ctx.effect(() => {
        const style = document.head.appendChild(Object.assign(document.createElement('style'), { textContent: STYLE }))
        return () => style.remove()
      })
      fill('conversation.session.header.utilities', { id: 'study-note', order: -10 }, HeaderButton)
      fill('settings.section', { id: 'study-note', order: 40, label: () => t('panel.title') }, SettingsSection)
      fill('conversation.chat.turnTail', { id: 'study-note' }, CardsOfTurn)
      ctx.inject(['uiConversation'], (ctx) => void ctx.uiConversation.events?.register(TUTOR_CALLS))
      for (const tool of Object.keys(TUTOR_CARDS)) fill('tool.call.toolview', { key: TUTOR + tool }, tutorCard(tool))
    } catch (error) {
      console.warn('study-note: the panel does not fit this version of dsh', error)
    }
  })
}

return { name: 'note-panel', apply }
