// The page's parts are joined into one script by panel_files.py, which adds WORDS and STYLE.

const { Component, createElement: h, useCallback, useEffect, useRef, useState, useSyncExternalStore } = require('react')

let locales // dsh's service

const language = () => (String(locales.getSnapshot().active).startsWith('zh') ? 'zh' : 'en')

function t(code, parameters = {}) {
  return WORDS[language()][code].replace(/\{(\w+)\}/g, (_, name) => parameters[name])
}

async function call(action, fields) {
  try {
    const body = JSON.stringify({ action, locale: language(), ...fields })
    const response = await fetch('api/study-note', { method: 'POST', headers: { 'content-type': 'application/json' }, body })
    return await response.json()
  } catch {
    return { ok: false, down: true }
  }
}

// Asks at once, and again after each pause while the page can be seen. Returns a way to ask now.
function usePolling(ask, seconds, dependencies) {
  const [round, setRound] = useState(0)
  useEffect(() => {
    let timer
    let isCurrent = true
    const again = async () => {
      if (!document.hidden) await ask(() => isCurrent)
      if (isCurrent) timer = setTimeout(again, seconds * 1000)
    }
    again()
    return () => {
      isCurrent = false
      clearTimeout(timer)
    }
  }, [round, seconds, ...dependencies])
  return useCallback(() => setRound((before) => before + 1), [])
}

function useStatus(session, seconds) {
  const [status, setStatus] = useState()
  const ask = async (isCurrent) => {
    const reply = await call('status', { session })
    if (isCurrent()) setStatus(reply)
  }
  return [status, usePolling(ask, seconds, [session])]
}

// A fault of ours hides our part, and leaves dsh's page alone.
class Contained extends Component {
  state = { hasFailed: false }
  static getDerivedStateFromError = () => ({ hasFailed: true })
  render() {
    return this.state.hasFailed ? null : this.props.children
  }
}

function inSlot(View) {
  return function Slot(props) {
    useSyncExternalStore((changed) => locales.subscribe(changed), language)
    return h(Contained, null, h(View, { ...props, key: props.sessionId }))
  }
}

const button = (label, onClick, more) => h('button', { type: 'button', className: 'sn-button', onClick, key: label, ...more }, label)
const quiet = (text) => h('p', { className: 'sn-quiet' }, text)
const trouble = (text) => h('p', { className: 'sn-trouble', role: 'alert', key: text }, text)
const failureOf = (reply) => (reply.down ? t('panel.down') : reply.text)
// The daemon makes this HTML, with whatever a note holds escaped.
const fromDaemon = (tag, html, more) => h(tag, { dangerouslySetInnerHTML: { __html: html }, ...more })

function gapChip(kind) {
  const words = { wrong: t('gap.wrong'), vague: t('gap.vague'), missing: t('gap.missing'), exposed: t('gap.exposed') }
  return h('span', { className: `sn-chip sn-${kind}` }, words[kind] ?? kind)
}
