// Our section in dsh's settings: the status, and a tab each for skills and servers.

const manage = (tool, args) => call('manage', { tool, arguments: args })

function SettingsSection() {
  const [status] = useStatus(undefined, 10)
  const [kind, setKind] = useState('skill')
  const tab = (name, label) => button(label, () => setKind(name), { role: 'tab', 'aria-selected': kind === name })
  return h(
    'div',
    { className: 'sn sn-settings' },
    h('h2', null, t('panel.title')),
    status && (status.ok ? h('pre', { className: 'sn-status' }, status.text) : trouble(failureOf(status))),
    h('div', { className: 'sn-row sn-tabs', role: 'tablist' }, tab('skill', t('panel.skills')), tab('server', t('panel.servers'))),
    h(Listing, { key: kind, kind }),
  )
}

function Listing({ kind }) {
  const [items, setItems] = useState()
  const [roots, setRoots] = useState([])
  const [notice, setNotice] = useState()
  const [edited, setEdited] = useState() // an item, or {} for a new one
  const [isBusy, setBusy] = useState(false)
  const perform = async (verb, args) => {
    setBusy(true)
    const reply = await manage(`${kind}_${verb}`, args)
    setBusy(false)
    if (!reply.ok) setNotice(trouble(reply.down ? t('panel.no_program') : reply.text))
    else if (reply.data.text) setNotice(h('p', { role: 'status' }, reply.data.text))
    return reply.data
  }
  const list = async (args) => setItems((await perform('list', args))?.[`${kind}s`])
  const change = async (verb, args) => {
    if (!(await perform(verb, args))) return
    setEdited(undefined)
    await list()
  }
  useEffect(() => {
    list()
    if (kind === 'skill') manage('skill_roots').then(({ data }) => setRoots(data?.roots ?? []))
  }, [])

  if (edited) {
    const save = (args) => change(edited.name ? 'edit' : 'add', args)
    const cancel = () => setEdited(undefined)
    return h('div', { role: 'tabpanel' }, h(kind === 'skill' ? SkillForm : ServerForm, { item: edited, roots, save, cancel }), notice)
  }
  const open = (item) => {
    if (item) setNotice(undefined)
    setEdited(item)
  }
  const remove = ({ name }) => window.confirm(t('panel.remove_question', { name })) && change('remove', { name, confirm: true })
  const row = (item, index) => {
    const { name } = item
    const canChange = item.writable !== false && !/^study-note(-|$)/.test(name)
    return h(
      'li',
      { key: index },
      h('div', null, h('b', null, name), ' ', kind === 'server' && serverState(item), quiet(item.description ?? reachOf(item))),
      kind === 'server' && button(t('panel.reload'), () => perform('reload', { name })),
      canChange && button(t('panel.edit'), async () => open(await perform('show', { name }))),
      canChange && button(t('panel.remove'), () => remove(item)),
    )
  }
  const root = ({ path, writable }) => h('li', { key: path }, path, !writable && h('span', { className: 'sn-chip' }, t('skills.only_read')))
  return h(
    'div',
    { role: 'tabpanel', 'aria-busy': isBusy },
    items?.length === 0 ? quiet(t('manage.none')) : h('ul', { className: 'sn-items' }, items?.map(row)),
    notice,
    h(
      'div',
      { className: 'sn-row' },
      button(t('panel.add'), () => open({})),
      kind === 'server' && button(t('panel.check'), () => list({ check: true }), { disabled: isBusy }),
    ),
    roots.length > 0 && h('details', null, h('summary', null, t('panel.roots')), h('ul', null, roots.map(root))),
  )
}

const reachOf = ({ url, command, args }) => url || [command, ...(args ?? [])].join(' ')

function serverState({ enabled, starts, tools, problem }) {
  if (!enabled) return h('span', { className: 'sn-chip' }, t('servers.disabled'))
  if (starts) return h('span', { className: 'sn-chip sn-correct' }, t('panel.tools', { tools }))
  return problem && h('span', { className: `sn-chip ${starts === false ? 'sn-wrong' : ''}` }, problem)
}

function field(label, name, defaultValue, { tag = 'input', ...more } = {}, ...children) {
  return h('label', null, h('span', null, label), h(tag, { name, defaultValue, spellCheck: false, autoComplete: 'off', ...more }, ...children))
}

function form({ item, save, cancel }, argumentsOf, ...fields) {
  const onSubmit = (event) => {
    event.preventDefault()
    save(argumentsOf(Object.fromEntries(new FormData(event.target))))
  }
  const name = field(t('panel.name'), 'name', item.name, { required: true, readOnly: Boolean(item.name) })
  const buttons = [button(t('panel.save'), undefined, { type: 'submit' }), button(t('panel.cancel'), cancel)]
  return h('form', { onSubmit }, name, ...fields, h('div', { className: 'sn-row' }, buttons))
}

function SkillForm(props) {
  const { item, roots } = props
  const writable = roots.filter((root) => root.writable)
  const usual = writable.find((root) => root.kind === 'user')?.path
  return form(
    props,
    // A browser changes line ends, so a body that was not touched is not sent.
    ({ body, ...rest }) => (body === item.body?.replaceAll('\r\n', '\n') ? rest : { ...rest, body }),
    field(t('panel.description'), 'description', item.description, { required: true }),
    field(t('panel.body'), 'body', item.body, { tag: 'textarea', rows: 8, required: true }),
    !item.name && field(t('panel.root'), 'root', usual, { tag: 'select' }, ...writable.map(({ path }) => h('option', null, path))),
  )
}

function ServerForm(props) {
  const { item } = props
  const [isRemote, setRemote] = useState(Boolean(item.url))
  const shown = (pairs) => Object.entries(pairs ?? {}).map(([name, value]) => `${name}=${value}`).join('\n')
  const linesOf = (text) => text.split('\n').filter((line) => line.trim())
  const pairsOf = (text, before) => {
    const removed = Object.keys(before ?? {}).map((name) => [name, null])
    const typed = linesOf(text).map((line) => line.trim().match(/^([^=:]*)(?:=|: *)(.*)$/)?.slice(1) ?? ['', ''])
    return Object.fromEntries([...removed, ...typed])
  }
  const argumentsOf = ({ name, url, headers, command, args, env }) => {
    if (isRemote) return { name, confirm: true, url, headers: pairsOf(headers, item.headers) }
    const isSame = args === item.args?.join('\n') // an argument may be empty, or hold a line end
    return { name, confirm: true, command, args: isSame ? item.args : linesOf(args), env: pairsOf(env, item.env) }
  }
  const kinds = [h('option', { value: '' }, t('panel.command')), h('option', { value: 'url' }, 'URL')]
  const many = { tag: 'textarea', rows: 3 }
  return form(
    props,
    argumentsOf,
    !item.name && field(t('panel.reached_by'), 'kind', '', { tag: 'select', onChange: ({ target }) => setRemote(Boolean(target.value)) }, ...kinds),
    isRemote && field('URL', 'url', item.url, { required: true }),
    isRemote && field(t('panel.headers'), 'headers', shown(item.headers), many),
    !isRemote && field(t('panel.command'), 'command', item.command, { required: true }),
    !isRemote && field(t('panel.arguments'), 'args', item.args?.join('\n'), many),
    !isRemote && field(t('panel.variables'), 'env', shown(item.env), many),
    quiet(t('panel.will_run')),
  )
}
