// OpenCode 2's providers in one folder, each with the models that are reached in another way.
async function providersIn(ctx) {
  const [providers, models] = await Promise.all([ctx.provider.list(), ctx.model.list()])
  const found = Object.fromEntries(providers.data.map((provider) => [provider.id, { ...provider, models: {} }]))
  const differing = (own = {}, shared = {}, names = Object.keys(own)) =>
    Object.fromEntries(names.filter((name) => own[name] && own[name] !== shared[name]).map((name) => [name, own[name]]))
  for (const { id, providerID, settings, headers } of models.data) {
    const provider = found[providerID]
    if (!provider) continue
    provider.models[id] = {
      settings: differing(settings, provider.settings, ['baseURL', 'apiKey']),
      headers: differing(headers, provider.headers),
    }
  }
  return found
}
