package provider

import (
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// noticeOf includes the endpoint, so that a move to another site inherits nothing.
func (p *Provider) noticeOf(key store.Key) sharedstate.Key {
	return sharedstate.KeyOf("datadog/1 "+p.settings.BaseURL, key)
}

// startSharing is called, under the tracking lock, when a key gains its first hold.
func (p *Provider) startSharing(key store.Key) {
	sharedstate.Follow(p.board, p.noticeOf(key), func(result store.Result) { p.inherit(key, result) })
	p.share(key, p.results.Find(key).Result()) // an ad-hoc request may have fetched it already
}

// inherit trusts nothing in a result, which anyone with access to its ConfigMap may have written.
func (p *Provider) inherit(key store.Key, result store.Result) {
	if result.IsSound(key, p.clock.Now()) {
		p.poller.Inherit(key, result)
	}
}

func (p *Provider) share(key store.Key, result *store.Result) {
	if p.board != nil && result.IsOwn() {
		shared := *result
		if shared.Fault.Kind == store.Rejected {
			// More people can read a ConfigMap than Tidemark's environment.
			shared.Fault.Detail = p.settings.Variables.Conceal(shared.Fault.Detail, p.settings.Variables.UsedBy(key.Query))
		}
		p.board.Post(p.noticeOf(key), shared)
	}
}
