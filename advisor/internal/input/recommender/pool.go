package recommender

import (
	"net/http"
	"sync"
	"time"

	"k8s.io/utils/lru"
)

const (
	// maxTransports bounds the connections that WPAs with differing TLS settings keep open.
	maxTransports = 32
	// idleTimeout outlasts the default refresh period, so that calls skip the handshake.
	idleTimeout      = 90 * time.Second
	idleConnsPerHost = 16
)

// transportPool shares connections among calls with equal TLS settings.
type transportPool struct {
	mutex      sync.Mutex
	transports *lru.Cache // of *http.Transport, by tlsSettings
}

func newTransportPool() *transportPool {
	return &transportPool{transports: lru.NewWithEvictionFunc(maxTransports, func(_ lru.Key, evicted any) {
		evicted.(*http.Transport).CloseIdleConnections()
	})}
}

func (p *transportPool) get(settings tlsSettings) (*http.Transport, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if pooled, found := p.transports.Get(settings); found {
		return pooled.(*http.Transport), nil
	}
	config, err := settings.config()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    callTimeout,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConnsPerHost:    idleConnsPerHost,
		MaxResponseHeaderBytes: maxReplyBytes,
		ForceAttemptHTTP2:      true,
		// Without pings, a dead HTTP/2 connection would fail every call until TCP gave up.
		HTTP2: &http.HTTP2Config{SendPingTimeout: callTimeout, PingTimeout: callTimeout},
	}
	p.transports.Add(settings, transport)
	return transport, nil
}
