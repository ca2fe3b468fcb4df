// The tutor's tool calls, as cards. dsh's own view of them would show the learner the key.

const TUTOR = 'mcp__study-note__'
const TUTOR_CARDS = {
  next_question: (_, { questions }) => [
    t('card.question'),
    questions?.length === 0 ? quiet(t('review.nothing_due')) : lines(questions, (each) => [each.question, topicOf(each)]),
  ],
  record_attempt: ({ words, verdict }) => [t('card.attempt'), lines([words], () => [verdict && verdictChip(verdict), words])],
  record_gap: ({ kind, question, words }) => [t('card.gap'), lines([kind], () => [kind && gapChip(kind), question || words])],
  list_gaps: (_, { gaps }) => [
    t('panel.gaps'),
    gaps?.length === 0 ? quiet(t('panel.no_gap')) : lines(gaps, (each) => [gapChip(each.kind), each.question, topicOf(each)]),
  ],
  sum_up: (_, { first_tries: tries }) => [
    t('card.summary'),
    lines(Object.entries(tries ?? {}), ([verdict, number]) => [verdictChip(verdict), number]),
  ],
}

const lines = (items, partsOf) => h('ul', null, ...(items ?? []).map((item) => h('li', null, ...partsOf(item))))
const topicOf = ({ topic }) => h('span', { className: 'sn-quiet' }, topic)

function verdictChip(verdict) {
  const words = {
    correct: t('card.correct'),
    partial: t('card.partial'),
    wrong: t('card.wrong'),
    'no-answer': t('card.no_answer'),
    unjudged: t('card.unjudged'),
  }
  return h('span', { className: `sn-chip sn-${verdict}` }, words[verdict] ?? verdict)
}

function parsed(text) {
  try {
    return JSON.parse(text) ?? {}
  } catch {
    return {} // it is still being written
  }
}

const textIn = (blocks) => (blocks ?? []).map((block) => block.text ?? textIn(block.content)).join('')

function card(tool, given, output, isError) {
  const [title, body] = TUTOR_CARDS[tool](parsed(given), parsed(output))
  return h('div', { className: 'sn sn-card', 'data-tutor': tool }, h('h4', null, title), isError ? trouble(output) : body)
}

const tutorCard = (tool) => ({ block }) => card(tool, block?.call?.argsRaw ?? block?.argsRaw, textIn(block?.content), block?.isError)

// dsh folds a turn's tool calls away when it ends. So they are gathered, and shown again below it.
const TUTOR_CALLS = {
  kind: 'study-note',
  match({ type, data }) {
    const role = { 'turn/start': 'start', 'tool/call': 'update', 'tool/result': 'update' }[type]
    return role ? { id: String(data?.turn), role } : null
  },
  start: (_, { event }) => ({ turn: event.data?.turn, calls: [] }),
  update({ state }, { event: { data } }) {
    const tool = data?.name?.startsWith(TUTOR) && data.name.slice(TUTOR.length)
    if (tool in TUTOR_CARDS) return { ...state, calls: [...state.calls, { id: data.callId, tool, given: data.arguments }] }
    const answered = state?.calls.find(({ id }) => id === data?.message?.source?.callId)
    if (!answered || data.message.isError) return state
    return { ...state, calls: state.calls.map((each) => (each === answered ? { ...each, output: textIn(data.message.content) } : each)) }
  },
  buildLocationData({ state }, scope, previous) {
    if (scope !== 'turn' || !state?.calls.length) return null
    return previous?.value === state.calls ? previous : { kind: 'turn', turn: state.turn, key: 'study-note', value: state.calls }
  },
}

function CardsOfTurn({ turn }) {
  const isWorthShowing = ({ tool, given, output }) => output && (tool !== 'record_attempt' || parsed(given).verdict)
  const calls = (turn.data.get('study-note') ?? []).filter(isWorthShowing)
  return calls.length ? h('div', { className: 'sn-cards' }, ...calls.map(({ tool, given, output }) => card(tool, given, output))) : null
}
