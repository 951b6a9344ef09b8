package decision

import "time"

// readyPeaks remembers how many pods were ready before each recent fall. A
// per-pod figure from then was shared among more pods than there are now, as at
// the end of a canary, and multiplying it by today's count would lose load.
type readyPeaks struct {
	latest int32
	// falls[:count] run from the oldest and highest to the newest and lowest.
	falls [8]fall
	count int
}

type fall struct {
	at   time.Time
	from int32
}

func (p *readyPeaks) observe(ready int32, now time.Time) {
	if ready < p.latest {
		for p.count > 0 && p.falls[p.count-1].from <= p.latest {
			p.count--
		}
		if p.count == len(p.falls) { // joining the two oldest can only overstate the past
			p.falls[1].from = p.falls[0].from
			p.count = copy(p.falls[:], p.falls[1:])
		}
		p.falls[p.count] = fall{now, p.latest}
		p.count++
	}
	p.latest = ready
}

// since is the most pods that have been ready since a moment.
func (p *readyPeaks) since(moment time.Time) int32 {
	for _, f := range p.falls[:p.count] {
		if f.at.After(moment) {
			return max(f.from, p.latest)
		}
	}
	return p.latest
}
