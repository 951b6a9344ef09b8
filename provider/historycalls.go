package provider

import (
	"fmt"
	"sync"
	"time"
)

// Each call holds its answer in memory. Beyond the usual number, only a
// namespace that has no call gets one, so that a busy one shuts out no other.
const (
	usualHistoryCalls = 4
	mostHistoryCalls  = 12
)

// historyCalls counts the calls for history that somebody is waiting for.
type historyCalls struct {
	mutex       sync.Mutex
	all         int
	byNamespace map[string]int
}

// begin's error carries a status. Without one, end must be called.
func (c *historyCalls) begin(namespace string) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.all >= mostHistoryCalls || c.all >= usualHistoryCalls && c.byNamespace[namespace] > 0 {
		return tooManyRequests(2*time.Second, fmt.Sprintf("Tidemark is answering %d requests for history already", c.all))
	}
	if c.byNamespace == nil {
		c.byNamespace = map[string]int{}
	}
	c.all++
	c.byNamespace[namespace]++
	return nil
}

func (c *historyCalls) end(namespace string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.all--
	if c.byNamespace[namespace]--; c.byNamespace[namespace] == 0 {
		delete(c.byNamespace, namespace)
	}
}
