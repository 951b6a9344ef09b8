package capacityprovider

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/nodes"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/nodecount"
)

// review works out every group's advice. It returns when to do so again if nothing changes.
func (c *Controller) review() (recheck time.Time) {
	now, providers := c.config.Clock.Now(), c.providers.List("")
	c.restUntil = now.Add(shortestRest)
	if len(providers) == 0 || c.config.Gate.Following() {
		c.seen = nodecount.Observation{}
		c.keep(nil)
		return time.Time{}
	}
	seen, err := c.config.Observe()
	if errors.Is(err, ErrAwaited) {
		return now
	}
	for _, p := range providers {
		if p.invalid == nil {
			seen.Groups = append(seen.Groups, p.group)
		}
	}
	unchanged := seen.SameDemand(c.seen) && c.knowsExactly(providers)
	c.seen = seen

	records, atMaxWork := make(map[types.UID]record, len(providers)), time.Duration(0)
	for _, p := range providers {
		kept, known := c.recordOf(p)
		if !known {
			kept = newRecord(p)
		}
		switch {
		case p.invalid != nil:
			kept.advice = nodecount.NoAdvice("InvalidSpec", p.invalid.Error())
		case errors.Is(err, nodes.ErrOff):
			kept.advice = nodecount.NoAdvice("PlacementOff", "Tidemark runs with --placement=false, so it sees no nodes; turn placement on to get advice")
		case err != nil:
			kept.advice, kept.atMaxOwed = nodecount.NoAdvice("ClusterUnreadable", err.Error()), false
		case !unchanged || kept.atMaxOwed || kept.advice.WarmingUpUntil != nil:
			atMaxWork += c.advise(p, &kept, now)
		}
		records[p.UID] = kept
	}
	c.keep(records)

	c.restUntil = c.restAfter(c.config.Clock.Since(now) - atMaxWork)
	if atMaxWork > 0 {
		c.atMaxAfter = c.restAfter(atMaxWork)
	}
	for _, p := range providers {
		recheck = decision.Earlier(recheck, c.queueWrite(p))
		if until := records[p.UID].advice.WarmingUpUntil; until != nil {
			recheck = decision.Earlier(recheck, until.Time)
		}
		if records[p.UID].atMaxOwed {
			recheck = decision.Earlier(recheck, c.atMaxAfter)
		}
	}
	return recheck
}

func (c *Controller) restAfter(work time.Duration) time.Time {
	return c.config.Clock.Now().Add(min(max(restPerWork*work, shortestRest), longestRest))
}

// advise updates a record, and returns how long the figures at maxReplicas took.
func (c *Controller) advise(p *provider, kept *record, now time.Time) time.Duration {
	earlier := kept.advice.AtMaxReplicas
	advice, atMax := nodecount.Advise(p.group, c.seen, now)
	kept.advice, kept.atMaxOwed = advice, false
	if atMax == nil {
		return 0
	}
	// A figure below today's need is known to be wrong, so it cannot wait.
	if earlier != nil && now.Before(c.atMaxAfter) && earlier.NeededNodes >= advice.NeededNodes.Total {
		kept.advice.AtMaxReplicas, kept.atMaxOwed = earlier, true
		return 0
	}
	started := c.config.Clock.Now()
	kept.advice.AtMaxReplicas = atMax()
	return c.config.Clock.Since(started)
}

// knowsExactly reports whether the last review was of these very specs.
func (c *Controller) knowsExactly(providers []*provider) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.records) == len(providers) && !slices.ContainsFunc(providers, func(p *provider) bool { return !c.records[p.UID].isOf(p) })
}

func (c *Controller) keep(records map[types.UID]record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.records = records
}
