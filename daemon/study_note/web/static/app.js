const all = (selector) => [...document.querySelectorAll(selector)]
const byId = (id) => document.getElementById(id)
const isShown = (element) => element.getClientRects().length > 0

async function fetchText(address, signal) {
  const response = await fetch(address, { signal })
  if (!response.ok) throw new Error(response.statusText)
  return response.text()
}

// Some parts of a page are fetched only when they are first shown.
async function show(element) {
  element.hidden = false
  const address = element.dataset.load
  delete element.dataset.load
  if (address) element.innerHTML = await fetchText(address)
}

function reveal() {
  all('[data-before]').forEach((element) => { element.hidden = true })
  all('[data-after]').forEach(show)
  const words = byId('words')
  words.readOnly = true
  words.hidden = !words.value
  byId('back').focus()
}

function showHint() {
  const [hint, another] = all('[data-hint][hidden]')
  hint.hidden = false
  byId('hint').hidden = !another
  hint.focus()
}

async function toggle(button) {
  const panel = byId(button.getAttribute('aria-controls'))
  button.setAttribute('aria-expanded', panel.hidden)
  if (!panel.hidden) {
    panel.hidden = true
    return button.focus()
  }
  await show(panel)
  const first = panel.matches('[tabindex]') ? panel : panel.querySelector('textarea, button')
  first.focus()
}

function onKeyWhileTyping(event) {
  const field = event.target
  if (event.key === 'Escape') {
    const opener = document.querySelector(`[aria-controls="${field.form.id}"]`)
    return opener ? toggle(opener) : field.blur()
  }
  if (event.key !== 'Enter') return
  if (field.id === 'words' && !event.shiftKey) {
    event.preventDefault()
    reveal()
  } else if (event.ctrlKey || event.metaKey) {
    field.form.querySelector('button')?.click()
  }
}

function onKey(event) {
  if (event.isComposing || event.keyCode === 229) return // an input method is choosing a word
  if (event.target.matches('textarea:not([readonly]), input')) return onKeyWhileTyping(event)
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return
  if (event.key === ' ' && event.target.matches('button, summary')) return
  const control = all('[data-key]').find((each) => each.dataset.key === event.key.toLowerCase() && isShown(each))
  if (!control) return
  event.preventDefault()
  if (control.matches('textarea, input')) control.focus()
  else control.click()
}

function searchAsYouType(form) {
  let latest, pause
  async function search() {
    latest?.abort()
    latest = new AbortController()
    const address = `/notes?${new URLSearchParams(new FormData(form))}`
    const text = await fetchText(address, latest.signal).catch(() => null)
    if (text === null) return
    const page = new DOMParser().parseFromString(text, 'text/html')
    for (const id of ['shown', 'found']) byId(id).replaceChildren(...page.getElementById(id).childNodes)
    history.replaceState(null, '', address)
  }
  form.addEventListener('input', () => {
    clearTimeout(pause)
    pause = setTimeout(search, 120)
  })
}

function keepFresh(element) {
  let shown
  setInterval(async () => {
    if (document.hidden || element.contains(document.activeElement)) return
    const text = await fetchText(element.dataset.refresh).catch(() => shown)
    if (text !== shown) element.innerHTML = shown = text
  }, 3000)
}

document.addEventListener('keydown', onKey)
byId('reveal')?.addEventListener('click', reveal)
byId('hint')?.addEventListener('click', showHint)
all('[aria-controls]').forEach((button) => button.addEventListener('click', () => toggle(button)))
// Updates the bar in place, so that the focus stays, and loads the outcome when there is one.
function watchProgress(form) {
  setTimeout(async () => {
    const html = await fetchText(location.href)
    const now = new DOMParser().parseFromString(html, 'text/html').querySelector('[data-progress] label')
    if (!now) return location.reload()
    form.querySelector('label').replaceWith(now)
    watchProgress(form)
  }, 700)
}

all('[data-progress]').forEach(watchProgress)
all('[data-back]').forEach((button) => button.addEventListener('click', () => history.back()))
all('[data-search]').forEach(searchAsYouType)
all('[data-refresh]').forEach(keepFresh)
if (document.querySelector('[data-reload]')) fetch('/latest').then(() => location.reload()) // it answers once the vault is read
