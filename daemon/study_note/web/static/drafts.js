// Keeps what is typed in a form in this browser, until the server has said that it is saved.
// A draft has the version that it was made from, so that restoring it overwrites no later edit.

const DRAFT_DAYS = 7
const draftName = (name) => `draft:${name}`
const typedFields = (form) => [...form.querySelectorAll('textarea, input:not([type])')]

function storeDraft(form) {
  const fields = [...typedFields(form), form.elements.version].filter(Boolean)
  const values = Object.fromEntries(fields.map((field) => [field.name, field.value]))
  const isAsServed = typedFields(form).every((field) => field.value === field.defaultValue)
  if (isAsServed && !('isPosted' in form.dataset)) localStorage.removeItem(draftName(form.dataset.draft))
  else localStorage.setItem(draftName(form.dataset.draft), JSON.stringify({ at: Date.now(), values }))
}

function restoreDraft(form) {
  const draft = JSON.parse(localStorage.getItem(draftName(form.dataset.draft)))
  if (!draft || typedFields(form).every((field) => field.defaultValue === draft.values[field.name])) return
  for (const [name, value] of Object.entries(draft.values)) {
    if (form.elements[name] && (name !== 'version' || form.id !== 'act')) form.elements[name].value = value
  }
  if (form.id === 'act') return
  const discard = Object.assign(document.createElement('button'), { type: 'button', textContent: document.body.dataset.discard })
  discard.addEventListener('click', () => {
    localStorage.removeItem(draftName(form.dataset.draft))
    form.reset()
    location.reload()
  })
  const notice = Object.assign(document.createElement('p'), { className: 'quiet', role: 'status' })
  notice.append(document.body.dataset.restored, ' ', discard)
  // A panel that the person had closed stays closed, or it would take the keys of the review.
  if (form.hidden && sessionStorage.openDraft === form.dataset.draft) openPanel(form)
  form.hidden ? form.before(notice) : form.append(notice)
}

function keepDraft(form) {
  form.append(Object.assign(document.createElement('input'), { type: 'hidden', name: 'draft', value: form.dataset.draft }))
  if ('isPosted' in form.dataset) storeDraft(form) // the page came back with the typed text in it
  else restoreDraft(form)
  if (form.id === 'editing') addEventListener('pagehide', () => (sessionStorage.openDraft = form.hidden ? '' : form.dataset.draft))
  form.addEventListener('input', () => storeDraft(form))
  form.querySelector('[data-discard]')?.addEventListener('click', () => localStorage.removeItem(draftName(form.dataset.draft)))
}

function dropFinishedDrafts() {
  const saved = document.body.dataset.saved.split(' ')
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(draftName('')))) {
    const isOld = Date.now() - JSON.parse(localStorage.getItem(key)).at > DRAFT_DAYS * 86400e3
    if (isOld || saved.some((name) => draftName(name) === key)) localStorage.removeItem(key)
  }
}

dropFinishedDrafts()
all('form[data-draft]').forEach(keepDraft)
