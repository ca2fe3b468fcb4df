// The button in a conversation's header, and the panel that it opens.

function HeaderButton({ sessionId }) {
  const [isOpen, setOpen] = useState(false)
  const [status, refresh] = useStatus(sessionId, isOpen ? 2 : 5)
  const opener = useRef()
  if (!status) return null
  const isOn = status.ok && status.data.conversations[0].on
  const due = status.ok && status.data.cards_due
  const state = !status.ok ? t('panel.not_running') : isOn ? t('panel.recording') : t('panel.off')
  const close = () => {
    setOpen(false)
    opener.current.focus()
  }
  return h(
    'div',
    { className: 'sn' },
    h(
      'button',
      { type: 'button', className: 'sn-header', ref: opener, 'aria-expanded': isOpen, onClick: () => setOpen(!isOpen) },
      h('span', { className: `sn-dot ${isOn ? 'sn-correct' : status.ok ? '' : 'sn-wrong'}` }),
      state,
      due ? h('span', { className: 'sn-chip' }, t('panel.due', { due })) : null,
    ),
    isOpen && h(Panel, { session: sessionId, status, isOn, refresh, close }),
  )
}

function Panel({ session, status, isOn, refresh, close }) {
  const [content, setContent] = useState({ sections: [], gaps: [] })
  const [failure, setFailure] = useState()
  const element = useRef()
  const version = useRef()
  const ask = async (isCurrent) => {
    const { ok, data } = await call('panel', { session, note_version: version.current })
    if (!ok || !isCurrent()) return
    version.current = data.note_version
    setContent((before) => ({ ...data, sections: data.sections ?? before.sections }))
  }
  const reload = usePolling(ask, 2, [session])
  useEffect(() => {
    element.current.showPopover() // above whatever dsh's layout clips
    element.current.focus()
  }, [])
  const act = async (action, fields) => {
    const reply = await call(action, { session, ...fields })
    setFailure(reply.ok ? undefined : failureOf(reply))
    refresh()
    reload()
  }
  const own = status.ok ? status.data.conversations[0] : undefined
  const problems = own ? [...status.data.problems, ...own.problems] : [failureOf(status)]
  return h(
    'aside',
    {
      className: 'sn-panel',
      popover: 'manual',
      ref: element,
      tabIndex: -1,
      'aria-label': t('panel.title'),
      onKeyDown: (event) => event.key === 'Escape' && close(),
      onClick: openLinksBeside,
    },
    h('header', null, h('h2', null, t('panel.title')), button('✕', close, { 'aria-label': t('panel.close') })),
    own
      ? h(
          'button',
          { type: 'button', role: 'switch', className: 'sn-switch', 'aria-checked': isOn, onClick: () => act(isOn ? 'off' : 'on') },
          t('panel.switch'),
        )
      : button(t('panel.switch_off'), () => act('off')), // this holds with no daemon
    own?.rule && quiet(t('panel.by_rule', { folder: own.rule })),
    own && isOn && quiet(t('panel.written_by')),
    [...new Set([failure, ...problems])].filter(Boolean).map(trouble),
    own && [
      h(Sections, { key: 'note', sections: content.sections, isWriting: own.waiting > 0 }),
      h(Review, { key: `review ${content.card?.id}`, card: content.card, due: status.data.cards_due, act }),
      h(Gaps, { key: 'gaps', gaps: content.gaps }),
    ],
  )
}

function openLinksBeside({ target }) {
  const link = target.closest('a')
  if (link) Object.assign(link, { target: '_blank', rel: 'noreferrer' })
}

function Sections({ sections, isWriting }) {
  const section = ({ id, title, html }, index) =>
    h('details', { key: id, open: index === sections.length - 1 }, fromDaemon('summary', title), fromDaemon('div', html, { className: 'sn-prose' }))
  return h(
    'section',
    null,
    h('h3', null, t('panel.note')),
    sections.map(section),
    isWriting ? quiet(t('panel.writing')) : !sections.length && quiet(t('panel.no_section')),
  )
}

function Review({ card, due, act }) {
  const [stage, setStage] = useState('asked')
  const grades = [t('panel.grade_wrong'), t('panel.grade_vague'), t('panel.grade_right'), t('panel.grade_easy')]
  const rate = async (grade) => {
    setStage('rated') // so that a second click is not a second review
    await act('rate', { card: card.id, grade })
    setStage('asked')
  }
  const rating = (label, index) => button(label, () => rate(index + 1), { disabled: stage === 'rated' })
  return h(
    'section',
    null,
    h('h3', null, t('panel.review'), due > 0 && h('span', { className: 'sn-chip' }, due)),
    !card
      ? quiet(t('review.nothing_due'))
      : h(
          'div',
          { className: 'sn-card' },
          fromDaemon('div', card.front, { className: 'sn-prose' }),
          stage !== 'asked' && fromDaemon('div', card.back, { className: 'sn-prose sn-back' }),
          h('div', { className: 'sn-row' }, stage === 'asked' ? button(t('panel.show_answer'), () => setStage('shown')) : grades.map(rating)),
        ),
  )
}

function Gaps({ gaps }) {
  const gap = ({ kind, question, topic }, index) =>
    h('li', { key: index }, gapChip(kind), fromDaemon('span', question), h('span', { className: 'sn-quiet' }, topic))
  return h('section', null, h('h3', null, t('panel.gaps')), gaps.length ? h('ul', null, gaps.map(gap)) : quiet(t('panel.no_gap')))
}
