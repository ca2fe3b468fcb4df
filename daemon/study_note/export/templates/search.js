const [query, results, shelves, data] = ['query', 'results', 'shelves', 'passages'].map((id) => document.getElementById(id))
const passages = JSON.parse(data.textContent).map(([address, title, topic, text]) => (
  { address, title, topic, text, haystack: `${title} ${text}`.toLowerCase() }))

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className })
  made.append(...children) // strings stay text
  return made
}

function snippet(text, word) {
  const at = text.toLowerCase().indexOf(word)
  if (at < 0) return [text.slice(0, 160)]
  const end = at + word.length
  const before = (at > 60 ? '…' : '') + text.slice(Math.max(at - 60, 0), at)
  return [before, element('mark', '', text.slice(at, end)), text.slice(end, end + 120)]
}

function search() {
  const words = query.value.toLowerCase().split(/\s+/).filter(Boolean)
  const inTitle = ({ title }) => words.filter((word) => title.toLowerCase().includes(word)).length
  const hits = words.length ? passages.filter(({ haystack }) => words.every((word) => haystack.includes(word))) : []
  const tiles = hits.sort((a, b) => inTitle(b) - inTitle(a)).slice(0, 50).map((hit) => {
    const heading = element('b', '', hit.title, element('small', 'quiet', ` · ${hit.topic}`))
    return Object.assign(element('a', 'tile', heading, element('span', '', ...snippet(hit.text, words[0]))), { href: hit.address })
  })
  shelves.hidden = words.length > 0
  results.replaceChildren(...(words.length && !hits.length ? [element('p', 'quiet', 'No section has all of those words.')] : tiles))
}

query.addEventListener('input', search)
query.value = new URLSearchParams(location.search).get('q') ?? query.value
search()
