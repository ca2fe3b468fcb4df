// The tutor's tool calls, as cards. dsh's own view of them would show the learner the key.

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

function tutorCard(tool) {
  return function TutorCard({ block }) {
    const output = (block?.content ?? []).map((item) => item.text ?? '').join('')
    const [title, body] = TUTOR_CARDS[tool](parsed(block?.call?.argsRaw ?? block?.argsRaw), parsed(output))
    return h('div', { className: 'sn sn-card', 'data-tutor': tool }, h('h4', null, title), block?.isError ? trouble(output) : body)
  }
}
